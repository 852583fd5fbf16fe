/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A rule is what the table holds for an address: what to do with its packets
 * and where to count them. Rule 0 is an address that no list decides.
 */
#ifndef BLOOMCTL_BPF_RULE_H
#define BLOOMCTL_BPF_RULE_H

#include <linux/types.h>

#define RULE_NONE 0U
#define RULE_DROP 1U
#define RULE_SLOT_SHIFT 1
#define RULE_SLOTS 1024U
/* The low bits of a rule, verdict and slot together, index the counters. */
#define RULE_COUNTERS (RULE_SLOTS << RULE_SLOT_SHIFT)
/* The source is protected. A table says so only if unlisted ones can be dropped. */
#define RULE_SPARED RULE_COUNTERS
/* From here on, a rule is this plus the index of a link in a chain of rules. */
#define RULE_CHAIN (RULE_SPARED << 1)

/* A deadline is the first second, since 1970, in which a rule no longer holds. */
#define FOREVER 0xffffffffU

/* The first slots count why a packet passed. The rest belong to lists. */
enum slot {
	SLOT_UNLISTED,
	SLOT_TRUNCATED,
	SLOT_UNKNOWN,
	SLOT_ARP,
	SLOT_NEIGHBOUR,
	SLOT_MLD,
	SLOT_DHCP4,
	SLOT_DHCP6,
	SLOT_DNS,
	SLOT_REPLY,
	SLOT_TRIAL_OVER,
	SLOT_KNOWN,
	NR_PASS_SLOTS,
	SLOT_FIRST_LIST = 24,
};

#define RULE_PASS(slot) ((__u32)(slot) << RULE_SLOT_SHIFT)

/* Dropped, though on no list: the device's filter in /dev/bloom holds it. */
#define RULE_FILTERED (RULE_PASS(SLOT_UNLISTED) | RULE_DROP)

#define RULE_SHIELDED (RULE_PASS(SLOT_KNOWN) | RULE_DROP)

/* After those of the rules, each slot counts what only --monitor let pass. */
#define NR_COUNTERS (RULE_COUNTERS + RULE_SLOTS)

static inline __u32 counter_monitored(__u32 rule)
{
	return RULE_COUNTERS + (rule >> RULE_SLOT_SHIFT);
}

static inline __u32 counter_rule(__u32 counter)
{
	return counter < RULE_COUNTERS ?
		       counter :
		       RULE_PASS(counter - RULE_COUNTERS) | RULE_DROP;
}

struct counter {
	__u64 packets;
	__u64 bytes;
};

/* A page is as big as a per-CPU value can be. The second has the monitored. */
#define COUNTER_PAGES 2

struct counter_page {
	struct counter at[RULE_COUNTERS];
};

#endif
