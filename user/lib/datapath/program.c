// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "base/error.h"
#include "base/vec.h"
#include "datapath/program.h"

/* Each program's name starts with the one, and may end in the other. */
#define NAME_START "bloomctl"
#define NAME_END_WITH_MODULE "_ask"
/* What the kernel keeps beside a key and its value. */
#define HASH_OVERHEAD 64
#define MAP_IDS_MAX 64

const char *program_map_name(enum program_map map)
{
	static const char *const names[NR_MAPS] = {
		[MAP_SCREEN] = "bloom_screen",
		[MAP_TABLE] = "bloom_table",
		[MAP_HOSTS] = "bloom_hosts",
		[MAP_COUNTERS] = "bloom_counters",
		[MAP_SEEN] = "bloom_seen",
		[MAP_DEVICES] = "bloom_devices",
		[MAP_PROOFS] = "bloom_proofs",
		[MAP_FLOWS] = "bloom_flows",
		[MAP_FLOWS_FAR] = "bloom_flows_far",
		[MAP_LEARNT] = "bloom_learnt",
		[MAP_KNOWN] = "bloom_known",
		[MAP_TAPS] = ".data.taps",
		[MAP_TAPPED] = "bloom_tapped",
		[MAP_TRAFFIC] = "bloom_traffic",
		[MAP_RINGS] = "bloom_rings",
	};

	return names[map];
}

void program_close(struct program *program)
{
	if (program->id) {
		close_fd(&program->fd);
		for (int i = 0; i < NR_MAPS; i++)
			close_fd(&program->maps[i].fd);
	}
	*program = (struct program){};
}

/* Returns a descriptor, or a negative errno with no message. */
static int open_map(u32 id, struct bpf_map_info *info)
{
	u32 size = sizeof(*info);
	int fd = bpf_map_get_fd_by_id(id), err;

	*info = (struct bpf_map_info){};
	if (fd < 0)
		return fd;
	err = bpf_obj_get_info_by_fd(fd, info, &size);
	if (err)
		close_fd(&fd);
	return err ?: fd;
}

static u64 map_bytes(const struct bpf_map_info *info)
{
	const u64 bytes = (u64)info->max_entries * info->value_size;

	if (info->type == BPF_MAP_TYPE_ARRAY)
		return bytes;
	if (info->type != BPF_MAP_TYPE_PERCPU_ARRAY)
		return bytes + (u64)info->max_entries *
				       (info->key_size + HASH_OVERHEAD);
	return bytes * libbpf_num_possible_cpus() +
	       info->max_entries * sizeof(void *);
}

static int adopt_map(struct program *program, u32 id)
{
	struct bpf_map_info info;
	const int fd = open_map(id, &info);
	const u32 first = CELL_IDENTITY;

	if (fd < 0)
		return fd;
	program->bytes += map_bytes(&info);
	for (int i = 0; i < NR_MAPS; i++) {
		if (program->maps[i].fd >= 0 ||
		    strcmp(info.name, program_map_name(i)) != 0)
			continue;
		program->maps[i].fd = fd;
		program->maps[i].id = id;
		program->maps[i].entries = info.max_entries;
		program->maps[i].value_size = info.value_size;
		if (i == MAP_TABLE &&
		    info.value_size == sizeof(program->identity))
			return bpf_map_lookup_elem(fd, &first,
						   &program->identity);
		return 0;
	}
	close(fd);
	return 0;
}

int program_adopt(int fd, struct program *program)
{
	u32 map_ids[MAP_IDS_MAX];
	struct bpf_prog_info info = { .nr_map_ids = MAP_IDS_MAX,
				      .map_ids = (uintptr_t)map_ids };
	u32 size = sizeof(info);
	int err = fd < 0 ? fd : bpf_obj_get_info_by_fd(fd, &info, &size);

	if (err) {
		close_fd(&fd);
		return fail_because(-err, "cannot inspect the BPF programs");
	}
	*program = (struct program){ .id = info.id, .fd = fd };
	memcpy(program->name, info.name, sizeof(program->name));
	for (int i = 0; i < NR_MAPS; i++)
		program->maps[i].fd = -1;
	program->uses_module = strstr(info.name, NAME_END_WITH_MODULE);
	if (strncmp(info.name, NAME_START, strlen(NAME_START)) != 0)
		return 0;
	for (u32 i = 0; i < MIN(info.nr_map_ids, MAP_IDS_MAX) && !err; i++)
		err = adopt_map(program, map_ids[i]);
	return err ? fail_because(-err, "cannot open the maps of the filter") :
		     0;
}

int program_open(u32 id, struct program *program)
{
	return program_adopt(bpf_prog_get_fd_by_id(id), program);
}

bool counters_exist(u32 id)
{
	struct bpf_map_info info;
	int fd __fd = open_map(id, &info);

	return fd >= 0 && !strcmp(info.name, program_map_name(MAP_COUNTERS));
}

int program_read_sized(const struct program *program, enum program_map map,
		       u32 first, u32 count, void *copies, size_t size)
{
	const int cpus = libbpf_num_possible_cpus();
	struct VEC_OF(void) *values = copies;
	struct VEC_OF(u32) keys __vec = {};
	u32 before = first - 1, next;
	int err;

	if (!program->id)
		return 0;
	if (program->maps[map].value_size != size)
		return fail(
			EPROTO,
			"another version of bloomctl attached the filter; 'bloomctl restore' replaces it");
	err = cpus < 0 ? cpus : vec_reserve(&keys, count);
	if (!err && values->cap < (size_t)cpus * count)
		err = vec_grow(values, size, (size_t)cpus * count);
	if (!err)
		err = bpf_map_lookup_batch(program->maps[map].fd,
					   first ? &before : NULL, &next,
					   keys.at, values->at, &count, NULL);
	return err ? fail_because(-err, "cannot read %s",
				  program_map_name(map)) :
		     cpus;
}

int program_count(const struct program *program, struct counts *counts)
{
	struct VEC_OF(struct counter_page) copies __vec = {};
	const int cpus =
		program_read(program, MAP_COUNTERS, 0, COUNTER_PAGES, &copies);

	memset(counts, 0, sizeof(*counts));
	for (u32 index = 0; cpus > 0 && copies.at && index < NR_COUNTERS;
	     index++) {
		struct counter *total = index >= RULE_COUNTERS ?
						&counts->monitored :
					index & RULE_DROP ? &counts->dropped :
							    &counts->passed;

		for (int cpu = 0; cpu < cpus; cpu++) {
			const struct counter counter =
				copies.at[index / RULE_COUNTERS * cpus + cpu]
					.at[index % RULE_COUNTERS];

			counter_add(total, counter);
			counter_add(&counts->by_rule[counter_rule(index)],
				    counter);
		}
	}
	return MIN(cpus, 0);
}

int program_count_kept(const struct program *program, struct counts *counts)
{
	const int err = program_count(program, counts);

	return err == -EPROTO ? 0 : err;
}
