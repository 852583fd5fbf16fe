/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The bitmaps of sources, as the programs and the library both know them: those
 * seen, which are only counted, and those known, which the shield admits.
 */
#ifndef BLOOMCTL_BPF_SOURCES_H
#define BLOOMCTL_BPF_SOURCES_H

#include <linux/types.h>

/*
 * A source sets one bit of one bucket, bit n with probability 2^-(n + 1). So
 * whatever the number of sources, some level is neither empty nor full.
 */
#define SEEN_ORDER 13
#define SEEN_BUCKETS (1U << SEEN_ORDER)
#define SEEN_LEVELS 16

struct seen {
	__u16 buckets[2][SEEN_BUCKETS]; /* the passed sources, and the dropped */
};

/* A source sets KNOWN_BITS bits of one word. All pages together are 2 MiB. */
#define KNOWN_PAGES 2048U
#define KNOWN_PAGE_WORDS 127U
#define KNOWN_BITS 6
/* Each CPU learns into one bitmap for a period, and then into the other. */
#define LEARNT_PAGES (2 * KNOWN_PAGES)
/* After the pages of the merged bitmap: it expires when the shield does. */
#define SHIELD_PAGE KNOWN_PAGES

struct known_page {
	__u64 expires;
	__u64 words[KNOWN_PAGE_WORDS];
};

#endif
