// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * The programs. At XDP or at TC ingress, the filter drops a packet if the table
 * blocks its source, and counts every packet exactly once. At TC egress, the
 * recorder notes outbound flows.
 *
 * The filter has a variant that asks /dev/bloom too. @ask is a constant in each,
 * so the one that needs no module pays nothing for the other.
 */
#include <linux/bpf.h>
#include <linux/pkt_cls.h>

#include "conditions.h"
#include "count.h"
#include "exempt.h"
#include "lookup.h"
#include "shield.h"
#include "shortcut.h"
#include "source_filter.h"

/* Enough for a DHCP reply, and for the headers of any honest packet. */
#define HEADERS_SIZE 512

char LICENSE[] SEC("license") = "Dual BSD/GPL";

static __always_inline __u32 rule_that_holds(const struct packet *packet,
					     bool v6, struct table_match match)
{
	__u32 rule = rule_or_else(match.host, match.range);

	/* One branch, which goes the same way for hits and misses if it can. */
	if (__builtin_expect(rule < (table_has(TABLE_SCOPED) ? 1 : RULE_CHAIN),
			     1))
		return rule;
	if (!v6 && table_has(TABLE_SCOPED) && !table_has(TABLE_REPLIES) &&
	    settle_by_port(packet, match, &rule))
		return rule;
	if (packet->at_tc)
		return settle_at_tc(packet->ctx, packet->network, v6,
				    match.host, match.range);
	return settle_at_xdp(packet->ctx, packet->network, v6, match.host,
			     match.range);
}

static __always_inline __u32 exempt_by_trial(const struct packet *packet)
{
	const struct device_options *options = options_for(packet);

	return !options || seconds_now() >= options->deadline ?
		       SLOT_TRIAL_OVER :
		       NOT_EXEMPT;
}

static __always_inline __u32 unless_exempt(const struct packet *packet, bool v6,
					   __u32 rule)
{
	const void *ip = packet->frame + packet->network;
	/* The exemption is tested first, since it is rare and so well predicted. */
	__u32 exempt = v6 ? exempt6(ip, packet->end) : exempt4(packet, ip);

	if (table_has(TABLE_TRIAL) && !exempt)
		exempt = exempt_by_trial(packet);
	if (__builtin_expect(!exempt, 1))
		return rule;
	TABLE_HIDE(rule);
	return rule & RULE_DROP ? RULE_PASS(exempt) : rule;
}

static __always_inline __u32 judge_ip(const struct packet *packet, bool v6,
				      bool ask)
{
	const struct ipv6hdr *ip6 = packet->frame + packet->network;
	const struct iphdr *ip4 = packet->frame + packet->network;
	const __be32 *source = v6 ? ip6->saddr.s6_addr32 : &ip4->saddr;
	struct table_match match = {};
	__u32 rule;

	if (!fits(ip4, v6 ? sizeof(*ip6) : sizeof(*ip4), packet->end))
		return RULE_PASS(SLOT_TRUNCATED);
	if (!(v6 ? match6(source, &match) : match4(*source, &match)) && !ask &&
	    !learns()) {
		note_seen(source_hash(source, v6), RULE_NONE);
		return RULE_NONE;
	}
	rule = rule_that_holds(packet, v6, match);
	if (ask && !rule)
		rule = ask_filter(packet, source,
				  v6 ? sizeof(ip6->saddr) : sizeof(ip4->saddr));
	if (learns() && !(rule & RULE_DROP))
		rule = packet->at_tc ?
			       guard_at_tc(packet->ctx, packet->network, v6,
					   source_hash(source, v6), rule) :
			       guard_at_xdp(packet->ctx, packet->network, v6,
					    source_hash(source, v6), rule);
	rule = unless_exempt(packet, v6, rule);
	note_seen(source_hash(source, v6), rule);
	return rule;
}

static __always_inline __u32 judge(struct packet *packet, bool ask)
{
	const __be16 protocol = find_network(packet);

	if (protocol == bpf_htons(ETH_P_IP))
		return judge_ip(packet, false, ask);
	if (protocol == bpf_htons(ETH_P_IPV6))
		return judge_ip(packet, true, ask);
	if (protocol == bpf_htons(ETH_P_ARP))
		return RULE_PASS(SLOT_ARP);
	return RULE_PASS(protocol == ETH_P_TRUNCATED ? SLOT_TRUNCATED :
						       SLOT_UNKNOWN);
}

static __always_inline bool only_monitors(const struct packet *packet)
{
	const struct device_options *options = options_for(packet);

	return !options || options->monitor;
}

/* Returns RULE_DROP or 0. */
static __always_inline __u32 filter(struct packet *packet, bool ask)
{
	__u32 index = judge(packet, ask) % RULE_COUNTERS;
	__u32 drop = index & RULE_DROP;

	if (table_has(TABLE_MONITOR) && drop && only_monitors(packet)) {
		index = counter_monitored(index);
		drop = 0;
	}
	count(packet, index);
	return drop;
}

static __always_inline int filter_at_xdp(struct xdp_md *ctx, bool ask)
{
	struct packet packet = packet_at_xdp(ctx);
	const int verdict = ask || learns() ? NO_SHORTCUT : shortcut(packet);

	return verdict ?: xdp_verdict(filter(&packet, ask));
}

static __always_inline int filter_at_tc(struct __sk_buff *skb, bool ask)
{
	struct packet packet = packet_at_tc(skb);

	pull_at_tc(&packet, HEADERS_SIZE);
	/* Not TC_ACT_OK, which would skip the filters after this one. */
	return filter(&packet, ask) ? TC_ACT_SHOT : TC_ACT_UNSPEC;
}

SEC("xdp.frags")
int bloomctl(struct xdp_md *ctx)
{
	return filter_at_xdp(ctx, false);
}

SEC("tc")
int bloomctl_tc(struct __sk_buff *skb)
{
	return filter_at_tc(skb, false);
}

#ifndef PLAIN
SEC("xdp.frags")
int bloomctl_ask(struct xdp_md *ctx)
{
	return filter_at_xdp(ctx, true);
}

SEC("tc")
int bloomctl_tc_ask(struct __sk_buff *skb)
{
	return filter_at_tc(skb, true);
}
#endif

SEC("tc")
int bloomctl_out(struct __sk_buff *skb)
{
	struct packet packet = packet_at_tc(skb);
	const __be16 protocol = find_network(&packet);
	const bool v6 = protocol == bpf_htons(ETH_P_IPV6);
	struct table_match match = {};
	struct datagram datagram;

	if (!v6 && protocol != bpf_htons(ETH_P_IP))
		return TC_ACT_UNSPEC;
	/* No more than this host's own TCP has in front, or each would be copied. */
	pull_at_tc(&packet, packet.network + TCP_FLAGS_AT + 1 +
				    (v6 ? sizeof(struct ipv6hdr) :
					  sizeof(struct iphdr)));
	datagram_read(&packet, packet.network, v6, &datagram);
	if (v6)
		match6(datagram.destination, &match);
	else
		match4(datagram.destination[3], &match);
	flow_record(&datagram, v6, match.host | match.range);
	if (learns())
		learn_outbound(&packet, &datagram, v6);
	return TC_ACT_UNSPEC;
}
