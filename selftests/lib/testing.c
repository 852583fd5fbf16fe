// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <arpa/inet.h>
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "testing.h"

bool address_parse(const char *text, struct address *address)
{
	uint8_t bytes[16];

	*address = (struct address){ .v6 = strchr(text, ':') };
	if (inet_pton(address->v6 ? AF_INET6 : AF_INET, text, bytes) != 1)
		return false;
	for (int i = 0; i < (address->v6 ? 16 : 4); i++)
		address->value = address->value << 8 | bytes[i];
	return true;
}

struct address address_of(const char *text)
{
	struct address address;

	need(address_parse(text, &address), "'%s' is no address", text);
	return address;
}

void address_to_bytes(struct address address, void *bytes)
{
	for (int i = address.v6 ? 16 : 4; i--; address.value >>= 8)
		((uint8_t *)bytes)[i] = address.value;
}

const char *address_format(struct address address, char text[ADDRESS_TEXT])
{
	uint8_t bytes[16];

	address_to_bytes(address, bytes);
	return inet_ntop(address.v6 ? AF_INET6 : AF_INET, bytes, text,
			 ADDRESS_TEXT);
}

void give_up(const char *format, ...)
{
	const int cause = errno;
	va_list args;

	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fprintf(stderr, " (errno: %s)\n", strerror(cause));
	exit(1);
}

void shell(const char *format, ...)
{
	char command[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(command, sizeof(command), format, args);
	va_end(args);
	/* NOLINTNEXTLINE(cert-env33-c): the commands are the tests' own. */
	need(!system(command), "'%s' failed", command);
}

void redirect(int fd, const char *path)
{
	const int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);

	need(file >= 0 && dup2(file, fd) == fd && !close(file),
	     "cannot write to %s", path);
}

bool have_program(const char *name)
{
	char command[128];

	snprintf(command, sizeof(command), "command -v %s >/dev/null", name);
	/* NOLINTNEXTLINE(cert-env33-c): the names are the tests' own. */
	return !system(command);
}

void pin_to_cpu(int nth)
{
	cpu_set_t allowed, one;

	/* Process 1 of the sandbox has never been pinned. */
	need(!sched_getaffinity(1, sizeof(allowed), &allowed), "no CPUs");
	nth %= CPU_COUNT(&allowed);
	CPU_ZERO(&one);
	for (int cpu = 0; nth >= 0; cpu++)
		if (CPU_ISSET(cpu, &allowed) && !nth--)
			CPU_SET(cpu, &one);
	need(!sched_setaffinity(0, sizeof(one), &one), "cannot pin");
}

void enter_test_network(void)
{
	need(!unshare(CLONE_NEWNET), "cannot make a network namespace");
	shell("echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6 && "
	      "printf 'link add edge type veth peer name far\\n"
	      "link set edge up\\nlink set far up\\n' | ip -batch -");
}

int attached_program(const char *device)
{
	uint32_t id = 0;
	int fd;

	bpf_xdp_query_id((int)if_nametoindex(device), 0, &id);
	fd = bpf_prog_get_fd_by_id(id);
	need(fd >= 0, "%s runs no XDP program", device);
	return fd;
}
