/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The usual packet at XDP: IPv4, from a region that the trie has nothing on. With
 * no other case to keep registers for, it takes far fewer instructions.
 */
#ifndef BLOOMCTL_BPF_SHORTCUT_H
#define BLOOMCTL_BPF_SHORTCUT_H

#include "conditions.h"
#include "count.h"
#include "exempt.h"
#include "lookup.h"
#include "seen.h"

#define NO_SHORTCUT XDP_ABORTED
#define SHORTCUT_FLAGS (TABLE_TIMED_HOSTS | TABLE_SCOPED)

static __always_inline int shortcut_ip4(const struct packet *packet,
					bool scoped)
{
	const struct iphdr *ip = packet->frame + packet->network;
	const struct screen_page *screen = screen_of(false);
	const __u32 address = bpf_ntohl(ip->saddr);
	__u64 hash = source_hash(&ip->saddr, false);
	__u32 rule = RULE_NONE;

	/* Keeps that ahead of the screen, whose branch is often mispredicted. */
	barrier_var(hash);
	if (screen_has(screen, screen_bit4(address))) {
		if (screen->in_trie[screen_trie_byte(address)] ||
		    may_be_dhcp4(ip, packet->end))
			return NO_SHORTCUT;
		rule = host_rule(address);
	}
	if (scoped && rule &&
	    !settle_by_port(packet, (struct table_match){ .host = rule },
			    &rule))
		return NO_SHORTCUT;
	note_seen(hash, rule);
	count(packet, rule % RULE_COUNTERS);
	return xdp_verdict(rule);
}

/* Returns the verdict, or NO_SHORTCUT with nothing counted. */
static __always_inline int shortcut(struct packet packet)
{
	if (table_has(~SHORTCUT_FLAGS) || !is_untagged_ip4(&packet))
		return NO_SHORTCUT;
	packet.network = sizeof(struct ethhdr);
	/* Two copies, or all would pay for the registers that ports take. */
	return table_has(TABLE_SCOPED) ? shortcut_ip4(&packet, true) :
					 shortcut_ip4(&packet, false);
}

#endif
