/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Hashing a source, and noting it in this CPU's bitmap of the sources seen. */
#ifndef BLOOMCTL_BPF_SEEN_H
#define BLOOMCTL_BPF_SEEN_H

#include "maps.h"

#define GOLDEN 0x9e3779b97f4a7c15ULL

/* Of a product, whose lower half is weak. So is that of the result. */
static __always_inline __u64 mix_product(__u64 product)
{
	return (product ^ product >> 32) * 0xd6e8feb86659fd93ULL;
}

static __always_inline __u64 mix_whole(__u64 value)
{
	value = mix_product(value * GOLDEN);
	return value ^ value >> 32;
}

/* Word by word: bits that enter a product near its top stay poorly mixed. */
static __always_inline __u64 source_hash(const __be32 *words, bool v6)
{
	__u64 sum = words[0] * GOLDEN;

	if (v6)
		sum += words[1] * 0xbf58476d1ce4e5b9ULL +
		       words[2] * 0x94d049bb133111ebULL +
		       words[3] * 0xff51afd7ed558ccdULL;
	return mix_product(sum);
}

static __always_inline void note_seen(__u64 hash, __u32 rule)
{
	const __u32 zero = 0, levels = hash >> 32;
	struct seen *seen = bpf_map_lookup_elem(&bloom_seen, &zero);

	if (seen)
		seen->buckets[rule & RULE_DROP][hash >> (64 - SEEN_ORDER)] |=
			levels & -levels;
}

#endif
