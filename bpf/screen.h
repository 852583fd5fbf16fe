/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The screen is the first stage: a bitmap of source regions, one copy per CPU.
 * A clear bit proves that the table holds nothing in the region.
 */
#ifndef BLOOMCTL_BPF_SCREEN_H
#define BLOOMCTL_BPF_SCREEN_H

#include <linux/types.h>

#define SCREEN_ORDER 17
#define SCREEN_BITS (1U << SCREEN_ORDER)
#define SCREEN_TRIE_ORDER 13

/* One for each family. */
struct screen_page {
	__u64 words[SCREEN_BITS / 64];
	/* Zero for an IPv4 /13 that the trie has nothing on. Bytes are quicker to test. */
	__u8 in_trie[1U << SCREEN_TRIE_ORDER];
};

/* A bit for each /17. */
static inline __u32 screen_bit4(__u32 address)
{
	return address >> (32 - SCREEN_ORDER);
}

static inline __u32 screen_trie_byte(__u32 address)
{
	return address >> (32 - SCREEN_TRIE_ORDER);
}

/* A hashed bit for each /32, since allocations crowd into a few /12s. */
static inline __u32 screen_bit6(__u32 top)
{
	return top * 0x9e3779b1U >> (32 - SCREEN_ORDER);
}

#endif
