/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The maps of the programs. The kernel inlines look-ups in plain arrays but
 * not in an inner map of variable size, and one call costs more than the whole
 * search. So a table of a new size comes with a new copy of the program.
 *
 * What every packet needs is in big values under a constant key, so that finding
 * them does not wait for the packet.
 */
#ifndef BLOOMCTL_BPF_MAPS_H
#define BLOOMCTL_BPF_MAPS_H

#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

#include "device.h"
#include "hosts.h"
#include "plan.h"
#include "screen.h"
#include "sources.h"
#include "taps.h"

const struct plan fixed = {};

/* The loader sets it, so the compiler must not take it for zeros. */
static __always_inline const struct plan *plan(void)
{
	const struct plan *pointer = &fixed;

	TABLE_HIDE(pointer);
	return pointer;
}

static __always_inline bool table_has(__u32 flag)
{
	return plan()->shape.flags & flag;
}

static __always_inline bool learns(void)
{
#ifdef PLAIN
	return false;
#else
	return plan()->period;
#endif
}

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 2);
	__type(key, __u32);
	__type(value, struct screen_page);
} bloom_screen SEC(".maps");

/* These two are an empty table, which the loader replaces. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u64[1 + BUCKET_REACH]);
} bloom_hosts SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, HEADER_CELLS);
	__type(key, __u32);
	__type(value, union table_cell);
} bloom_table SEC(".maps");

/* These two are handed from each copy of the program to the next. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, COUNTER_PAGES);
	__type(key, __u32);
	__type(value, struct counter_page);
} bloom_counters SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct seen);
} bloom_seen SEC(".maps");

/* By ifindex. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct device_options);
} bloom_devices SEC(".maps");

struct flow {
	__be32 local[4];
	__be32 remote[4];
	__be16 local_port;
	__be16 remote_port;
	__u16 protocol;
	__u16 v6;
};

struct flow_life {
	__u32 deadline;
	__u32 lifetime;
};

/*
 * Flows to listed peers, and those to all others, which must not push the first
 * out. Both are handed on like the counters, and tiny unless a list needs them.
 */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1);
	__type(key, struct flow);
	__type(value, struct flow_life);
} bloom_flows SEC(".maps"), bloom_flows_far SEC(".maps");

/* These three are tiny unless sources are learnt. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct known_page);
} bloom_learnt SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct known_page);
} bloom_known SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u64);
} bloom_proofs SEC(".maps");

/* A variable, since testing it takes one load. */
struct taps taps SEC(".data.taps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 2 * TAPS);
	__type(key, __u32);
	__type(value, struct tap_state);
} bloom_tapped SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_HASH);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__uint(max_entries, 1024);
	__type(key, struct traffic_key);
	__type(value, struct counter);
} bloom_traffic SEC(".maps");

struct ring {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1 << 16);
};

/* Each tap brings its own. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__uint(max_entries, TAPS);
	__type(key, __u32);
	__array(values, struct ring);
} bloom_rings SEC(".maps");

#endif
