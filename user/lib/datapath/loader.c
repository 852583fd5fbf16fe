// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <sys/random.h>

#include "base/checksum.h"
#include "base/error.h"
#include "bpf/sources.h"
#include "bpf/taps.h"
#include "datapath/loader.h"
#include "filter.skel.h"
#include "plain.skel.h"

/* In each of the two maps. */
#define FLOWS_MAX 65536U
/* For members that join a bond. */
#define SPARE_DEVICES 64U

u64 loader_build(void)
{
	size_t size;
	const void *object = filter__elf_bytes(&size);

	return checksum(object, size, 0);
}

void loader_close(struct loader *loader)
{
	for (int hook = 0; hook < NR_HOOKS; hook++)
		program_close(&loader->programs[hook]);
	loader->first = NULL;
}

static struct bpf_object *open_object(const struct loader *loader)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "bloom");
	size_t size;
	const void *bytes = loader->use_module || loader->plan.period ?
				    filter__elf_bytes(&size) :
				    plain__elf_bytes(&size);

	return bpf_object__open_mem(bytes, size, &options);
}

static const char *program_name(enum hook hook, bool use_module)
{
	if (hook == HOOK_EGRESS)
		return "bloomctl_out";
	if (hook == HOOK_INGRESS)
		return use_module ? "bloomctl_tc_ask" : "bloomctl_tc";
	return use_module ? "bloomctl_ask" : "bloomctl";
}

/* Returns 0 for the size that it is declared with. */
static u32 entries_of(const struct loader *loader, enum program_map which)
{
	switch (which) {
	case MAP_DEVICES:
		return loader->devices + SPARE_DEVICES;
	case MAP_FLOWS:
	case MAP_FLOWS_FAR:
		return loader->records_flows ? FLOWS_MAX : 0;
	case MAP_LEARNT:
		return loader->plan.period ? LEARNT_PAGES : 0;
	case MAP_KNOWN:
		return loader->plan.period ? SHIELD_PAGE + 1 : 0;
	case MAP_PROOFS:
		return loader->plan.period ? PROOFS : 0;
	default:
		return 0;
	}
}

static bool is_handed_on(const struct loader *loader, enum program_map which)
{
	if (which == MAP_COUNTERS || which == MAP_SEEN)
		return !loader->counts_anew;
	return which >= MAP_FLOWS;
}

static int set_up_map(const struct loader *loader, enum program_map which,
		      struct bpf_map *map)
{
	const u32 declared = bpf_map__max_entries(map);
	const u32 entries = entries_of(loader, which) ?: declared;

	if (loader->table && which == MAP_TABLE)
		return bpf_map__reuse_fd(map, loader->table->fd);
	if (loader->table && which == MAP_HOSTS)
		return bpf_map__reuse_fd(map, loader->table->hosts_fd);
	if (loader->first)
		return bpf_map__reuse_fd(map, loader->first->maps[which].fd);
	if (is_handed_on(loader, which) &&
	    loader->previous->maps[which].entries == entries &&
	    loader->previous->maps[which].value_size ==
		    bpf_map__value_size(map))
		return bpf_map__reuse_fd(map, loader->previous->maps[which].fd);
	return bpf_map__set_max_entries(map, entries);
}

/* Returns the descriptor of the program, which @object owns. */
static int load_program(const struct loader *loader, struct bpf_object *object,
			const char *name)
{
	struct bpf_program *wanted =
		bpf_object__find_program_by_name(object, name);
	struct bpf_program *each;
	struct bpf_map *maps[NR_MAPS];
	int err = bpf_map__set_initial_value(
		bpf_object__find_map_by_name(object, ".rodata"), &loader->plan,
		sizeof(loader->plan));

	bpf_object__for_each_program(each, object)
		bpf_program__set_autoload(each, each == wanted);
	for (int i = 0; i < NR_MAPS; i++) {
		/* Found only once, since reusing a map renames it. */
		maps[i] = bpf_object__find_map_by_name(object,
						       program_map_name(i));
		err = err ?: set_up_map(loader, i, maps[i]);
	}
	err = err ?: bpf_object__load(object);
	/* The next command finds the maps through it, even those that it does not use. */
	for (int i = 0; i < NR_MAPS && !err; i++)
		err = bpf_prog_bind_map(bpf_program__fd(wanted),
					bpf_map__fd(maps[i]), NULL);
	return err ?: bpf_program__fd(wanted);
}

static int load(struct loader *loader, enum hook hook)
{
	struct bpf_object *object;
	int fd, err;

	if (!loader->first &&
	    getrandom(&loader->plan.secret, sizeof(u64), GRND_INSECURE) < 0)
		return fail_because(errno, "cannot get a random key");
	object = open_object(loader);
	if (!object)
		return fail_because(errno, "cannot open the BPF programs");
	fd = load_program(loader, object,
			  program_name(hook, loader->use_module));
	if (fd < 0)
		err = fail_because(
			-fd, "the kernel refused the BPF program%s",
			loader->use_module ?
				" that calls bloom.ko, which must be built with BTF" :
				"");
	else
		err = program_adopt(fcntl(fd, F_DUPFD_CLOEXEC, 0),
				    &loader->programs[hook]);
	bpf_object__close(object);
	return err;
}

int loader_get(struct loader *loader, enum hook hook,
	       const struct program **program)
{
	const int err = loader->programs[hook].id ? 0 : load(loader, hook);

	if (err)
		return err;
	*program = &loader->programs[hook];
	loader->first = loader->first ?: *program;
	return 0;
}
