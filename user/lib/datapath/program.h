/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A loaded program, with its maps. */
#ifndef BLOOMCTL_DATAPATH_PROGRAM_H
#define BLOOMCTL_DATAPATH_PROGRAM_H

#include "base/util.h"
#include "bpf/table.h"

enum program_map {
	MAP_SCREEN,
	MAP_TABLE,
	MAP_HOSTS,
	MAP_COUNTERS,
	MAP_SEEN,
	MAP_DEVICES,
	MAP_PROOFS,
	MAP_FLOWS, /* each copy hands this and the rest on to the next */
	MAP_FLOWS_FAR,
	MAP_LEARNT,
	MAP_KNOWN,
	MAP_TAPS,
	MAP_TAPPED,
	MAP_TRAFFIC,
	MAP_RINGS,
	NR_MAPS
};

struct program {
	u32 id; /* 0 if there is none, and the rest means nothing */
	int fd;
	struct {
		int fd;
		u32 id;
		u32 entries;
		u32 value_size;
	} maps[NR_MAPS];
	char name[16];
	bool uses_module; /* it is the variant that can ask /dev/bloom */
	struct table_identity identity; /* zeros in a program of another kind */
	u64 bytes; /* of all its maps */
};

const char *program_map_name(enum program_map map);
/* Takes over @fd, which may be a negative errno. */
int program_adopt(int fd, struct program *program);
/* Opens any program, to see whose it is. */
int program_open(u32 id, struct program *program);
void program_close(struct program *program);

bool counters_exist(u32 id);

/*
 * Reads @count values of a per-CPU array into the vector @copies, each with those
 * of all CPUs in a row. Returns how many CPUs that is, or 0 with no program.
 */
#define program_read(program, map, first, count, copies)       \
	program_read_sized(program, map, first, count, copies, \
			   sizeof(*(copies)->at))
int program_read_sized(const struct program *program, enum program_map map,
		       u32 first, u32 count, void *copies, size_t size);

/* Over all CPUs. */
struct counts {
	struct counter passed;
	struct counter dropped;
	struct counter monitored;
	struct counter by_rule[RULE_COUNTERS]; /* the monitored too */
};

static inline void counter_add(struct counter *sum, struct counter more)
{
	sum->packets += more.packets;
	sum->bytes += more.bytes;
}

/* With no program they are zero. */
int program_count(const struct program *program, struct counts *counts);
/* For a change. Counters of another layout are zero too, since it replaces them. */
int program_count_kept(const struct program *program, struct counts *counts);

#endif
