// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The kernel, its command line, the caller's privileges, and the module. */
#include <bpf/bpf.h>
#include <linux/capability.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "datapath/loader.h"
#include "doctor/exam.h"

#define OLDEST_KERNEL "6.1"

static void check_version(struct exam *exam)
{
	struct utsname system = {};

	uname(&system);
	if (strverscmp(system.release, OLDEST_KERNEL) >= 0) {
		exam_find(exam, BLOOMCTL_FINE, "kernel", NULL, "Linux %s",
			  system.release);
		return;
	}
	exam_find(exam, BLOOMCTL_PROBLEM, "kernel", NULL, "Linux %s is too old",
		  system.release);
	exam_cure(exam, "boot Linux " OLDEST_KERNEL " or newer");
}

static void check_privileges(struct exam *exam)
{
	const u32 needed = 1U << CAP_SYS_ADMIN | 1U << CAP_NET_ADMIN;
	struct __user_cap_header_struct self = { _LINUX_CAPABILITY_VERSION_3,
						 0 };
	struct __user_cap_data_struct have[_LINUX_CAPABILITY_U32S_3] = {};

	exam->privileged = !syscall(SYS_capget, &self, have) &&
			   (have->effective & needed) == needed;
	if (exam->privileged)
		return;
	exam_find(
		exam, BLOOMCTL_PROBLEM, "privileges", NULL,
		"BPF, the devices and their verdicts are not checked without CAP_SYS_ADMIN and CAP_NET_ADMIN");
	exam_cure(exam, "run it as root");
}

/* By a program, since the sysctl of the JIT shows in one namespace only. */
static void check_bpf(struct exam *exam)
{
	const struct bpf_insn pass[] = {
		{ .code = BPF_ALU64 | BPF_MOV, .imm = XDP_PASS },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	int fd __fd = bpf_prog_load(BPF_PROG_TYPE_XDP, NULL, "Dual BSD/GPL",
				    pass, ARRAY_SIZE(pass), NULL);
	struct bpf_prog_info info = {};
	u32 size = sizeof(info);
	const int err = fd < 0 ? fd : bpf_obj_get_info_by_fd(fd, &info, &size);

	if (err) {
		exam_find(exam, BLOOMCTL_PROBLEM, "bpf", NULL,
			  "the kernel refuses XDP programs: %s",
			  strerror(-err));
		exam_cure(
			exam,
			"use a kernel with CONFIG_BPF_SYSCALL; in a container, run it on the host");
	} else if (!info.jited_prog_len) {
		exam_find(exam, BLOOMCTL_PROBLEM, "bpf", NULL,
			  "the JIT compiler is off");
		exam_cure(
			exam,
			"run 'sysctl net.core.bpf_jit_enable=1', then 'bloomctl restore'");
	} else {
		exam_find(exam, BLOOMCTL_FINE, "bpf", NULL,
			  "XDP programs load, and are compiled");
	}
}

static bool is_switched_off(void)
{
	FILE *file = fopen("/proc/cmdline", "re");
	bool found = false;
	char word[4096];

	if (!file)
		return false;
	while (!found && fscanf(file, "%4095s", word) == 1)
		found = !strcmp(word, "bloomctl=off");
	fclose(file);
	return found;
}

void check_host(struct exam *exam)
{
	check_version(exam);
	check_privileges(exam);
	if (exam->privileged)
		check_bpf(exam);
	if (!is_switched_off())
		return;
	exam_find(
		exam, BLOOMCTL_PROBLEM, "boot", NULL,
		"the kernel command line has bloomctl=off, so nothing is restored at boot");
	exam_cure(
		exam,
		"run 'bloomctl restore' to filter now, and take the word out of the boot loader's entry");
}

/* A module with missing or wrong BTF loads too. Only a caller of its kfuncs tells. */
static int try_kfuncs(void)
{
	struct loader loader __cleanup(loader_close) = {
		.previous = &(struct program){},
		.use_module = true,
	};
	const struct program *program;

	return loader_get(&loader, HOOK_XDP, &program);
}

static int skip_name(void *, const char *)
{
	return 0;
}

void check_module(struct exam *exam)
{
	const enum bloomctl_severity lack =
		exam->needs_module ? BLOOMCTL_PROBLEM : BLOOMCTL_NOTE;
	const int err = bloomctl_filter_list(skip_name, NULL);

	if (err == -ENODEV && !exam->needs_module) {
		exam_find(exam, BLOOMCTL_FINE, "module", NULL,
			  "bloom.ko is not loaded, and no device needs it");
	} else if (err == -ENODEV) {
		exam_find(
			exam, lack, "module", NULL,
			"bloom.ko is not loaded, and a device's filter needs it");
		exam_cure(exam,
			  "run 'modprobe bloom', then 'bloomctl restore'");
	} else if (err || (exam->privileged && try_kfuncs())) {
		exam_find(exam, lack, "module", NULL, "%s", bloomctl_error());
		if (!err)
			exam_cure(
				exam,
				"for 'xdp attach --filter', build it again with pahole installed, and load that");
	} else {
		exam_find(exam, BLOOMCTL_FINE, "module", NULL,
			  "bloom.ko is loaded%s",
			  exam->privileged ? ", and its kfuncs can be called" :
					     "");
	}
}
