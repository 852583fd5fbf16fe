/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Looking an address up: in this CPU's screen, and then in the table. */
#ifndef BLOOMCTL_BPF_LOOKUP_H
#define BLOOMCTL_BPF_LOOKUP_H

#include "clock.h"

static __always_inline const struct screen_page *screen_of(__u32 v6)
{
	return bpf_map_lookup_elem(&bloom_screen, &v6);
}

static __always_inline bool screen_has(const struct screen_page *page,
				       __u32 bit)
{
	return page && page->words[bit / 64] >> bit % 64 & 1;
}

static __always_inline __u32 host_rule(__u32 address)
{
	const __u32 now = table_has(TABLE_TIMED_HOSTS) ? seconds_now() : 0;
	const __u32 zero = 0;
	const __u64 *words = bpf_map_lookup_elem(&bloom_hosts, &zero);

	return words ? hosts_lookup(words, &plan()->shape, address, now) :
		       RULE_NONE;
}

/* These two return false if the screen clears the address. */
static __always_inline bool match4(__be32 bytes, struct table_match *match)
{
	const __u32 address = bpf_ntohl(bytes);
	const struct screen_page *screen = screen_of(false);

	if (!screen_has(screen, screen_bit4(address)))
		return false;
	match->host = host_rule(address);
	if (screen->in_trie[screen_trie_byte(address)])
		match->range = table_lookup4(&bloom_table, address);
	return true;
}

/* Not one load: some architectures refuse it at the alignment of a frame. */
static __always_inline __u64 join_words(const __be32 *words)
{
	return (__u64)bpf_ntohl(words[0]) << 32 | bpf_ntohl(words[1]);
}

/*
 * Global, like the next, so that the verifier goes through these loops once.
 */
__noinline __u32 lookup6(__u64 high, __u64 low)
{
	return table_lookup6(&bloom_table, (struct trie_key){ high, low });
}

/* Returns the rule of the host above that of the range. */
__noinline __u64 lookup_mapped(__be32 bytes)
{
	struct table_match match = {};

	match4(bytes, &match);
	return (__u64)match.host << 32 | match.range;
}

static __always_inline bool match6(const __be32 *words,
				   struct table_match *match)
{
	const __u64 high = join_words(&words[0]), low = join_words(&words[2]);

	/* A dual-stack server sees ::ffff:a.b.c.d as that IPv4 client. */
	if (!high && low >> 32 == 0xffff) {
		const __u64 both = lookup_mapped(words[3]);

		*match = (struct table_match){ both >> 32, both };
		return true;
	}
	if (!screen_has(screen_of(true), screen_bit6(high >> 32)))
		return false;
	match->range = lookup6(high, low);
	return true;
}

#endif
