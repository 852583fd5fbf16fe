/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The exact table, from source address to rule: layout and look-up, shared by
 * the XDP program and the library.
 *
 * Most IPv4 hosts are in the hashes of hosts.h, which come first. The rest is an
 * array of 32-byte cells: a header, and a trie per family for prefixes, ranges
 * and whatever found no slot.
 *
 * A rule may hold only until a deadline, or within the scope of its list. Where
 * that of a host does not, the trie decides. The trie has a chain of rules for
 * an address that needs more.
 *
 * While the table is live, a writer builds nodes in unused cells and publishes
 * each by one aligned store. No cell is reused, so readers need neither
 * a lock nor a grace period.
 */
#ifndef BLOOMCTL_BPF_TABLE_H
#define BLOOMCTL_BPF_TABLE_H

#include <linux/types.h>

#include "rule.h"

#define TABLE_INLINE static inline __attribute__((always_inline))
#define TABLE_READ(word) (*(const volatile typeof(word) *)&(word))
/* Keeps the compiler from turning arithmetic back into a branch. */
#define TABLE_HIDE(value) __asm__("" : "+r"(value))

#define CELL_WORDS 8U
#define CELL_BITS (CELL_WORDS * 32)
#define STEPS_BITS 16U
#define STEPS_MAX 8U

/* Cell 0. Every version keeps @owner here, to know its own when upgrading. */
struct table_identity {
	__u64 owner; /* the state directory */
	__u64 build; /* the program that reads this layout */
	__u64 generation; /* the version of the store that it mirrors */
	__u64 used; /* cells; the rest are free */
};

struct table_hash {
	__u32 first; /* a word */
	__u32 buckets; /* that can be a host's first; BUCKET_REACH more follow */
};

/* Cell 1. */
struct table_shape {
	__u32 roots[2]; /* IPv4, IPv6 */
	struct table_hash crowd;
	struct table_hash hosts;
	__u32 crowd_rule; /* RULE_NONE if there is no crowd */
	__u32 flags;
};

enum {
	TABLE_TIMED_HOSTS = 1 << 0, /* a slot has a deadline */
	TABLE_SCOPED = 1 << 1,
	TABLE_TRIAL = 1 << 2, /* some device has a deadline */
	TABLE_MONITOR = 1 << 3, /* some device has --monitor */
	TABLE_REPLIES = 1 << 4, /* some list has --pass-replies */
};

/* Cell 2. */
struct table_settings {
	__u64 digest; /* of all that only a new table can change */
	__u32 scopes; /* the first of a cell for each slot; 0 unless TABLE_SCOPED */
	__u32 names_devices; /* some scope does */
	__u32 clock_offset; /* from TAI to the time of day, in seconds */
	__u32 zero; /* a zero that the verifier cannot know */
};

enum { SCOPE_PASS_REPLIES = 1 << 0 };

/* The packets that a list is about. All zeros is all of them. */
struct table_scope {
	__u64 devices; /* a bit for each name */
	__u32 ports; /* the first cell of a bitmap */
	__u32 flags;
};

struct table_link {
	__u32 rule;
	__u32 deadline;
	__u32 next; /* the rule or chain to try if this one does not hold */
};

/* Up to eight runs of rules, told apart by the next 16 bits of the key. */
struct trie_steps {
	__u16 last[STEPS_MAX];
	__u16 rules[STEPS_MAX];
};

/* All detail lies under one prefix, the next @bits of the key. */
struct trie_skip {
	__u64 head; /* its first 64 bits, if it has more */
	__u64 tail; /* the others, right-aligned */
	__u32 inside; /* a ref */
	__u32 below; /* a rule */
	__u32 above; /* a rule */
	__u32 bits;
};

union table_cell {
	__u32 words[CELL_WORDS]; /* the refs of a fan */
	struct table_identity identity;
	struct table_shape shape;
	struct table_settings settings;
	struct table_scope scope;
	struct table_link link;
	struct trie_steps steps;
	struct trie_skip skip;
};

enum { CELL_IDENTITY, CELL_SHAPE, CELL_SETTINGS, HEADER_CELLS };

/*
 * A ref is a kind above an index of a cell. A leaf has its rule for an index.
 * Kind REF_FAN + n is an array of 2^n refs, picked by the next n bits.
 */
#define REF_INDEX_BITS 27
#define REF_INDEX_MASK ((1U << REF_INDEX_BITS) - 1)
enum { REF_LEAF, REF_STEPS, REF_SKIP, REF_FAN = REF_SKIP };

/* Each node with nodes below it takes this many bits, which bounds a walk. */
#define TRIE_MIN_STRIDE 4

/* What is left of an address on the way down, left-aligned. */
struct trie_key {
	__u64 high;
	__u64 low;
};

#ifdef __bpf__
TABLE_INLINE const union table_cell *table_cell(void *table, __u32 index)
{
	return bpf_map_lookup_elem(table, &index);
}
#else
TABLE_INLINE const union table_cell *table_cell(void *table, __u32 index)
{
	return (const union table_cell *)table + index;
}
#endif

/* All ones if @a < @b, both below 2^63. BPF has no conditional move. */
TABLE_INLINE __u64 table_mask_if_less(__u64 a, __u64 b)
{
	__s64 mask = (__s64)(a - b);

	TABLE_HIDE(mask);
	mask >>= 63;
	TABLE_HIDE(mask);
	return mask;
}

/* Removes and returns the next 1 to 64 bits. */
TABLE_INLINE __u64 trie_take(struct trie_key *key, __u32 bits)
{
	const __u64 taken = key->high >> (64 - bits);

	key->high = key->high << (bits - 1) << 1 | key->low >> (64 - bits);
	key->low = key->low << (bits - 1) << 1;
	return taken;
}

TABLE_INLINE __u32 trie_fan(void *table, __u32 ref, struct trie_key *key)
{
	const __u32 child = trie_take(key, (ref >> REF_INDEX_BITS) - REF_FAN);
	const union table_cell *cell;

	cell = table_cell(table, (ref & REF_INDEX_MASK) + child / CELL_WORDS);
	return cell ? TABLE_READ(cell->words[child % CELL_WORDS]) : RULE_NONE;
}

TABLE_INLINE __u32 trie_skip(void *table, __u32 ref, struct trie_key *key)
{
	const union table_cell *cell = table_cell(table, ref & REF_INDEX_MASK);
	__u64 have, want;
	__u32 bits;

	if (!cell)
		return RULE_NONE;
	bits = cell->skip.bits;
	if (bits > 64) {
		have = trie_take(key, 64);
		want = cell->skip.head;
		if (have != want)
			goto outside;
		bits -= 64;
	}
	have = trie_take(key, bits);
	want = cell->skip.tail;
	if (have == want)
		return TABLE_READ(cell->skip.inside);
outside:
	/* Nearly always so, and unlike the other test it can be predicted. */
	if (TABLE_READ(cell->skip.below) == cell->skip.above)
		return cell->skip.above;
	return have < want ? cell->skip.below : cell->skip.above;
}

TABLE_INLINE __u32 trie_steps(void *table, __u32 ref,
			      const struct trie_key *key)
{
	const union table_cell *cell = table_cell(table, ref & REF_INDEX_MASK);
	const __u64 next = key->high >> (64 - STEPS_BITS);
	__u32 step = 0;

	if (!cell)
		return RULE_NONE;
#pragma GCC unroll 7
	for (__u32 i = 0; i < STEPS_MAX - 1; i++)
		step -= table_mask_if_less(cell->steps.last[i], next);
	return cell->steps.rules[step % STEPS_MAX];
}

TABLE_INLINE __u32 trie_lookup(void *table, __u32 ref, struct trie_key key,
			       __u32 address_bits)
{
	if (ref >> REF_INDEX_BITS == REF_LEAF)
		return ref;
	for (__u32 i = 0; i < address_bits / TRIE_MIN_STRIDE; i++) {
		const __u32 kind = ref >> REF_INDEX_BITS;

		if (kind > REF_FAN)
			ref = trie_fan(table, ref, &key);
		else if (kind == REF_SKIP)
			ref = trie_skip(table, ref, &key);
		else
			break;
	}
	if (ref >> REF_INDEX_BITS == REF_STEPS)
		return trie_steps(table, ref, &key);
	return ref;
}

TABLE_INLINE __u32 rule_or_else(__u32 rule, __u32 otherwise)
{
	return rule | (otherwise & table_mask_if_less(rule, 1));
}

TABLE_INLINE __u32 trie_root(void *table, __u32 family)
{
	const union table_cell *cell = table_cell(table, CELL_SHAPE);

	return cell ? TABLE_READ(cell->shape.roots[family]) : RULE_NONE;
}

/* The rules on an address, the first to try first. */
struct table_match {
	__u32 host; /* never a chain */
	__u32 range;
};

TABLE_INLINE __u32 table_lookup4(void *table, __u32 address)
{
	const struct trie_key key = { .high = (__u64)address << 32 };

	return trie_lookup(table, trie_root(table, 0), key, 32);
}

TABLE_INLINE __u32 table_lookup6(void *table, struct trie_key key)
{
	return trie_lookup(table, trie_root(table, 1), key, 128);
}

#endif
