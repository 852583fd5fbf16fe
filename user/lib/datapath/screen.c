// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "base/error.h"
#include "datapath/screen.h"

/* After this many IPv6 regions, hardly a bit is still clear. */
#define V6_REGIONS_MAX (8ULL * SCREEN_BITS)

static void set_bit(struct screen_page *page, u32 bit)
{
	page->words[bit / 64] |= 1ULL << bit % 64;
}

static void set_bits(struct screen_page *page, u32 first, u32 last)
{
	for (u32 bit = first; bit <= last; bit++)
		set_bit(page, bit);
}

static bool is_rule(u32 value)
{
	return value != RULE_NONE && value != STEP_CLEAR;
}

void screen_mark_hosts(struct screen *screen, const struct host_values *hosts)
{
	vec_for_each(host, hosts)
		if (is_rule(host->value))
			set_bit(&screen->pages[FAMILY_V4],
				screen_bit4(host->address));
}

void screen_mark_trie(struct screen *screen, u32 family,
		      const struct steps *steps)
{
	struct screen_page *page = &screen->pages[family];
	u64 regions = 0, next = 0;

	for (size_t i = 0; i < steps->len; i++) {
		const u32 first = steps->at[i].first >> 96,
			  last = steps_last(steps, i) >> 96;

		if (!is_rule(steps->at[i].value))
			continue;
		if (family == FAMILY_V4) {
			set_bits(page, screen_bit4(first), screen_bit4(last));
			memset(&page->in_trie[screen_trie_byte(first)], 1,
			       screen_trie_byte(last) -
				       screen_trie_byte(first) + 1);
			continue;
		}
		for (next = MAX(next, first); next <= last; next++) {
			if (++regions > V6_REGIONS_MAX) {
				set_bits(page, 0, SCREEN_BITS - 1);
				return;
			}
			set_bit(page, screen_bit6(next));
		}
	}
}

/* Returns whether that added a bit. */
static bool merge_page(struct screen_page *into, const struct screen_page *from)
{
	const u64 *more = (const u64 *)from;
	u64 *words = (u64 *)into, added = 0;

	for (size_t i = 0; i < sizeof(*into) / sizeof(*words); i++) {
		added |= more[i] & ~words[i];
		words[i] |= more[i];
	}
	return added;
}

int screen_upload(const struct screen *screen, int map_fd)
{
	const int cpus = libbpf_num_possible_cpus();
	struct VEC_OF(struct screen_page) copies __vec = {};
	int err = cpus < 0 ? cpus : vec_reserve(&copies, cpus);

	for (u32 index = 0; index < NR_FAMILIES && !err; index++) {
		struct screen_page any = {};
		bool changed = false;

		if (!merge_page(&any, &screen->pages[index]))
			continue;
		err = bpf_map_lookup_elem(map_fd, &index, copies.at);
		for (int cpu = 0; cpu < cpus && !err; cpu++)
			changed |= merge_page(&copies.at[cpu],
					      &screen->pages[index]);
		if (changed)
			err = bpf_map_update_elem(map_fd, &index, copies.at,
						  BPF_ANY);
	}
	return err ? fail_because(-err, "cannot update the per-CPU bitmap") : 0;
}
