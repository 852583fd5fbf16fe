// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Runs a command up to the POINTth of its system calls that can change something,
 * lets it run on for MICROSECONDS, and kills it. Most other calls only start the
 * program, so random times would mostly hit those. Prints the points it passed.
 */
#include <signal.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "selftests/lib/testing.h"

#define SYSCALL_STOP (SIGTRAP | 0x80)

static const long changing[] = {
	SYS_bpf,       SYS_exit_group, SYS_fallocate, SYS_fchmod,
	SYS_fchmodat,  SYS_fdatasync,  SYS_flock,     SYS_fsync,
	SYS_ftruncate, SYS_ioctl,      SYS_link,      SYS_linkat,
	SYS_mkdir,     SYS_pwrite64,   SYS_rename,    SYS_renameat,
	SYS_sendfile,  SYS_sendto,     SYS_unlink,    SYS_unlinkat,
	SYS_write,     SYS_writev,
};

static bool is_at_point(pid_t child)
{
	struct __ptrace_syscall_info call = {};

	ptrace(PTRACE_GET_SYSCALL_INFO, child, sizeof(call), &call);
	for (size_t i = 0; i < sizeof(changing) / sizeof(*changing); i++)
		if (call.op == PTRACE_SYSCALL_INFO_ENTRY &&
		    call.entry.nr == changing[i])
			return true;
	return false;
}

static pid_t start(char **command)
{
	const pid_t child = fork();
	int status;

	if (!child) {
		need(!ptrace(PTRACE_TRACEME, 0, 0, 0), "cannot be traced");
		redirect(STDOUT_FILENO, "/dev/null");
		/* LeakSanitizer too would trace the command. */
		setenv("LSAN_OPTIONS", "detect_leaks=0", 1);
		execvp(*command, command);
		_exit(127);
	}
	need(waitpid(child, &status, 0) == child && WIFSTOPPED(status) &&
		     !ptrace(PTRACE_SETOPTIONS, child, 0,
			     PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL),
	     "cannot start %s", *command);
	return child;
}

static void kill_after(pid_t child, long microseconds)
{
	if (microseconds) {
		ptrace(PTRACE_DETACH, child, 0, 0);
		usleep(microseconds);
	}
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
}

int main(int argc, char **argv)
{
	long point, passed = 0, signal = 0;
	int status;
	pid_t child;

	need(argc > 3, "usage: killer POINT|0 MICROSECONDS COMMAND...");
	point = strtol(argv[1], NULL, 10);
	child = start(argv + 3);
	for (;;) {
		ptrace(PTRACE_SYSCALL, child, 0, signal);
		waitpid(child, &status, 0);
		if (!WIFSTOPPED(status)) {
			need(!status, "%s failed by itself", argv[3]);
			break;
		}
		signal = WSTOPSIG(status) == SYSCALL_STOP ? 0 :
							    WSTOPSIG(status);
		if (!signal && is_at_point(child) && ++passed == point) {
			kill_after(child, strtol(argv[2], NULL, 10));
			break;
		}
	}
	printf("%ld\n", passed);
	return 0;
}
