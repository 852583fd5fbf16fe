/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The two hashes of IPv4 hosts: layout and look-up, shared by the programs and
 * the library. They lie in one array of 8-byte words:
 *
 *  - the crowd: hosts that all have one rule, in two bytes each. It exists only
 *    if a list is so big that what counts is how much stays in cache;
 *  - the hosts: any other host and its rule, in four bytes; or in eight, with
 *    a deadline, if many have one.
 *
 * Both are cuckoo hashes. A host's two buckets are close, and no load or branch
 * depends on them, so a look-up waits for cold memory once. Each instruction that
 * waits with it keeps the CPU from running ahead, which is why buckets are small.
 */
#ifndef BLOOMCTL_BPF_HOSTS_H
#define BLOOMCTL_BPF_HOSTS_H

#include "table.h"

#define CROWD_BUCKET_SLOTS 4U
#define HOST_BUCKET_SLOTS 2U
#define HOST_RULE_BITS 12U
/* How far a host's second bucket can be after its first. */
#define BUCKET_REACH 256U
#define LANE_ONES 0x0001000100010001ULL

static_assert(1U << HOST_RULE_BITS == RULE_CHAIN, "a slot holds no chain");

/* The verifier of 6.1 bounds a product only if its second operand is the known one. */
TABLE_INLINE __u64 times_known(__u64 value, __u64 known)
{
#ifdef __bpf__
	__asm__("%0 *= %1" : "+r"(value) : "r"(known));
	return value;
#else
	return value * known;
#endif
}

/* A bucket, and what marks one host's slot in it. */
struct host_place {
	__u64 bucket;
	__u32 tag;
};

/*
 * The hash is a bijection, and its high bits choose the bucket. A slot thus
 * needs only the low bits to name its host. Below them it has a bit that is
 * set in the host's second bucket, and then @rule_bits for the rule.
 */
TABLE_INLINE struct host_place host_place(const struct table_hash *layer,
					  __u32 rule_bits, __u32 address)
{
	const __u32 product = address * 0x9e3779b1U;
	const __u32 hash = (product ^ product >> 15) * 0x2c1b3c6dU;

	return (struct host_place){
		.bucket = times_known(hash, layer->buckets) >> 32,
		.tag = hash << 1 << rule_bits,
	};
}

/* From either place to the other. A rule in the tag comes along. */
TABLE_INLINE struct host_place host_other_place(struct host_place place,
						__u32 rule_bits)
{
	const __u32 second = 1U << rule_bits;
	const __u64 distance =
		1ULL + (place.tag >> rule_bits >> 1) % BUCKET_REACH;

	return (struct host_place){
		.bucket = place.tag & second ? place.bucket - distance :
					       place.bucket + distance,
		.tag = place.tag ^ second,
	};
}

/* Sets the top bit of some 16-bit lane if, and only if, a slot has the tag. */
TABLE_INLINE __u64 crowd_bucket_has(const __u64 *buckets,
				    struct host_place place)
{
	const __u64 rest = TABLE_READ(buckets[place.bucket]) ^
			   (__u16)place.tag * LANE_ONES;

	return (rest - LANE_ONES) & ~rest;
}

TABLE_INLINE __u32 crowd_lookup(const __u64 *words,
				const struct table_shape *shape, __u32 address)
{
	const struct host_place first = host_place(&shape->crowd, 0, address);
	/* A tag of zero is an empty slot, and names no host. */
	const __u32 rule = shape->crowd_rule &
			   table_mask_if_less(0, (__u16)first.tag);
	const __u64 lanes = crowd_bucket_has(words, first) |
			    crowd_bucket_has(words, host_other_place(first, 0));

	return rule & table_mask_if_less(0, lanes >> 15 & LANE_ONES);
}

/* Returns the rule, below the deadline if it is @timed. */
TABLE_INLINE __u64 bucket_lookup(const void *slots, struct host_place place,
				 bool timed)
{
	const __u64 first = place.bucket * HOST_BUCKET_SLOTS;
	__u64 found = 0;

#pragma GCC unroll 2
	for (__u64 i = first; i < first + HOST_BUCKET_SLOTS; i++) {
		const __u64 rest =
			(timed ? TABLE_READ(((const __u64 *)slots)[i]) :
				 TABLE_READ(((const __u32 *)slots)[i])) ^
			place.tag;

		found |= rest & table_mask_if_less((__u32)rest, RULE_CHAIN);
	}
	return found;
}

TABLE_INLINE __u64 host_lookup(const __u64 *slots,
			       const struct table_shape *shape, __u32 address,
			       bool timed)
{
	const struct host_place first =
		host_place(&shape->hosts, HOST_RULE_BITS, address);

	return bucket_lookup(slots, first, timed) |
	       bucket_lookup(slots, host_other_place(first, HOST_RULE_BITS),
			     timed);
}

/* Reads the layers from the top down. Writers go the other way. */
TABLE_INLINE __u32 hosts_lookup(const __u64 *words,
				const struct table_shape *shape, __u32 address,
				__u32 now)
{
	const bool has_crowd = shape->crowd_rule;
	__u32 crowd = RULE_NONE;
	__u64 found;

	if (has_crowd) {
		crowd = crowd_lookup(words, shape, address);
		words += shape->hosts.first;
	}
	if (shape->flags & TABLE_TIMED_HOSTS) {
		found = host_lookup(words, shape, address, true);
		found &= table_mask_if_less(now, found >> 32);
	} else {
		found = host_lookup(words, shape, address, false);
	}
	return has_crowd ? rule_or_else(crowd, found) : found;
}

#endif
