/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Counting a packet on this CPU, and showing it to whoever watches. */
#ifndef BLOOMCTL_BPF_COUNT_H
#define BLOOMCTL_BPF_COUNT_H

#include "sampling.h"

static __always_inline void count(const struct packet *packet, __u32 index)
{
	const __u32 number = index / RULE_COUNTERS;
	struct counter_page *page =
		bpf_map_lookup_elem(&bloom_counters, &number);

	if (page) {
		struct counter *counter = &page->at[index % RULE_COUNTERS];

		counter->packets += packet_segments(packet);
		counter->bytes += packet_size(packet);
	}
	if (__builtin_expect(taps.any, 0)) {
		if (packet->at_tc)
			feed_taps_at_tc(packet->ctx, index);
		else
			feed_taps_at_xdp(packet->ctx, index);
	}
}

#endif
