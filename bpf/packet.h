/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A packet, the same at XDP and at TC, and the way to its IP header. */
#ifndef BLOOMCTL_BPF_PACKET_H
#define BLOOMCTL_BPF_PACKET_H

#include <linux/if_ether.h>
#include <linux/ip.h>
#include <linux/ipv6.h>
#include <bpf/bpf_endian.h>

#include "maps.h"

#define MAX_VLAN_TAGS 8
#define VLAN_TAG_SIZE 4
#define PPPOE_HEADER_SIZE 6
#define PPP_IPV4 0x21
#define PPP_IPV6 0x57
#define NETWORK_OFFSET_MASK 63
/* The first buffer of a frame in several is full, and so longer than this. */
#define SURELY_WHOLE 1024
/* Not a protocol, since as a type it would be a length. */
#define ETH_P_TRUNCATED 0

struct packet {
	const void *frame;
	const void *end; /* of what can be read */
	void *ctx;
	bool at_tc; /* a constant in each program */
	__u32 network; /* the offset of the IP header */
};

static __always_inline struct packet packet_at_xdp(struct xdp_md *ctx)
{
	return (struct packet){ (const void *)(long)ctx->data,
				(const void *)(long)ctx->data_end, ctx, false,
				0 };
}

static __always_inline struct packet packet_at_tc(struct __sk_buff *skb)
{
	return (struct packet){ (const void *)(long)skb->data,
				(const void *)(long)skb->data_end, skb, true,
				0 };
}

static_assert(XDP_PASS - RULE_DROP == XDP_DROP, "a verdict takes no branch");

static __always_inline int xdp_verdict(__u32 rule)
{
	return XDP_PASS - (int)(rule & RULE_DROP);
}

/* Brings the first @size bytes, or all if there are fewer, within reach. */
static __always_inline void pull_at_tc(struct packet *packet, __u32 size)
{
	struct __sk_buff *skb = packet->ctx;
	const __u32 wanted = skb->len < size ? skb->len : size;

	if (packet->end - packet->frame < wanted)
		bpf_skb_pull_data(skb, wanted);
	packet->frame = (const void *)(long)skb->data;
	packet->end = (const void *)(long)skb->data_end;
}

static __always_inline bool fits(const void *header, __u32 size,
				 const void *end)
{
	return header + size <= end;
}

static __always_inline __u32 packet_ifindex(const struct packet *packet)
{
	if (packet->at_tc)
		return ((const struct __sk_buff *)packet->ctx)->ifindex;
	return ((const struct xdp_md *)packet->ctx)->ingress_ifindex;
}

static __always_inline __u64 packet_size(const struct packet *packet)
{
	const __u64 size = packet->end - packet->frame;

	if (packet->at_tc)
		return ((const struct __sk_buff *)packet->ctx)->len;
	return size < SURELY_WHOLE ? size : bpf_xdp_get_buff_len(packet->ctx);
}

/* How many packets it was on the wire. */
static __always_inline __u32 packet_segments(const struct packet *packet)
{
	return packet->at_tc ?
		       ((const struct __sk_buff *)packet->ctx)->gso_segs ?: 1 :
		       1;
}

/* NULL only for a member that has just joined one of several bonds. */
static __always_inline const struct device_options *options_for(
	const struct packet *packet)
{
	const __u32 ifindex = packet_ifindex(packet);
	const __u32 new_member = NEW_MEMBER;

	return bpf_map_lookup_elem(&bloom_devices, &ifindex) ?:
		       bpf_map_lookup_elem(&bloom_devices, &new_member);
}

/*
 * Makes an offset unknown to the verifier, which would otherwise walk the rest
 * of the program once for each of its values, on every load of a list.
 */
static __always_inline __u32 blur(__u32 offset, __u32 mask)
{
	const union table_cell *cell = table_cell(&bloom_table, CELL_SETTINGS);

	return cell ? (offset + cell->settings.zero) & mask : 0;
}

static __always_inline bool is_vlan(__be16 protocol)
{
	return protocol == bpf_htons(ETH_P_8021Q) ||
	       protocol == bpf_htons(ETH_P_8021AD);
}

static __always_inline __be16 skip_pppoe(struct packet *packet)
{
	const __u8 *ppp = packet->frame + packet->network + PPPOE_HEADER_SIZE;
	__u8 protocol;

	if (!fits(ppp, 2, packet->end))
		return ETH_P_TRUNCATED;
	/* The leading zero may be left out, and Linux takes either form. */
	protocol = ppp[0] ?: ppp[1];
	packet->network += PPPOE_HEADER_SIZE + (ppp[0] ? 1 : 2);
	if (protocol == PPP_IPV4)
		return bpf_htons(ETH_P_IP);
	return bpf_htons(protocol == PPP_IPV6 ? ETH_P_IPV6 : ETH_P_PPP_SES);
}

static __always_inline __be16 skip_wrappers(struct packet *packet,
					    __be16 protocol)
{
#pragma unroll
	for (int i = 0; i < MAX_VLAN_TAGS && is_vlan(protocol); i++) {
		const __be16 *tag = packet->frame + packet->network;

		if (!fits(tag, VLAN_TAG_SIZE, packet->end))
			return ETH_P_TRUNCATED;
		protocol = tag[1];
		packet->network += VLAN_TAG_SIZE;
	}
	packet->network = blur(packet->network, NETWORK_OFFSET_MASK);
	if (protocol == bpf_htons(ETH_P_PPP_SES)) {
		protocol = skip_pppoe(packet);
		packet->network = blur(packet->network, NETWORK_OFFSET_MASK);
	}
	return protocol;
}

static __always_inline bool is_untagged_ip4(const struct packet *packet)
{
	const __be16 *protocol = packet->frame + 2 * ETH_ALEN;

	return fits(protocol + 1, sizeof(struct iphdr), packet->end) &&
	       *protocol == bpf_htons(ETH_P_IP);
}

/* Sets @packet->network, and returns the protocol that starts there. */
static __always_inline __be16 find_network(struct packet *packet)
{
	const struct ethhdr *eth = packet->frame;

	if (packet->at_tc) {
		const struct device_options *options = options_for(packet);

		if (options && options->bare)
			return ((const struct __sk_buff *)packet->ctx)->protocol;
	}
	if (!fits(eth, sizeof(*eth), packet->end))
		return ETH_P_TRUNCATED;
	packet->network = sizeof(*eth);
	if (__builtin_expect(eth->h_proto == bpf_htons(ETH_P_IP), 1) ||
	    eth->h_proto == bpf_htons(ETH_P_IPV6))
		return eth->h_proto;
	return skip_wrappers(packet, eth->h_proto);
}

#endif
