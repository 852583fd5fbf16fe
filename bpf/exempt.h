/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The packets that pass although their source is blocked. A listed host will
 * imitate them, so each test is as narrow as its protocol allows.
 *
 * Every function returns the slot that counts the exemption, or NOT_EXEMPT.
 */
#ifndef BLOOMCTL_BPF_EXEMPT_H
#define BLOOMCTL_BPF_EXEMPT_H

#include <linux/udp.h>

#include "datagram.h"

#define NOT_EXEMPT SLOT_UNLISTED

#define PORT_DHCP4_SERVER 67
#define PORT_DHCP4_CLIENT 68
#define PORT_DHCP6_CLIENT 546
#define PORT_DHCP6_SERVER 547

#define BOOTP_REPLY 2
#define DHCP4_COOKIE 0x63825363

enum icmp6_type {
	MLD_QUERY = 130,
	MLD_REPORT = 131,
	MLD_DONE = 132,
	ND_ROUTER_SOLICITATION = 133,
	ND_REDIRECT = 137,
	MLD2_REPORT = 143,
};

struct dhcp4_packet {
	struct udphdr udp;
	__u8 op;
	__u8 bootp[235];
	__be32 cookie;
};

struct icmp6_start {
	__u8 type;
	__u8 code;
};

/* Hop-by-hop options of eight bytes: room for just the router alert. */
struct mld_packet {
	struct ipv6_opt_hdr options;
	__u8 router_alert[6];
	struct icmp6_start icmp;
};

static __always_inline bool is_dhcp4_reply(const struct dhcp4_packet *dhcp,
					   const void *end)
{
	return fits(dhcp, sizeof(*dhcp), end) &&
	       dhcp->udp.source == bpf_htons(PORT_DHCP4_SERVER) &&
	       dhcp->udp.dest == bpf_htons(PORT_DHCP4_CLIENT) &&
	       dhcp->op == BOOTP_REPLY &&
	       dhcp->cookie == bpf_htonl(DHCP4_COOKIE);
}

static __always_inline bool may_be_dhcp4(const struct iphdr *ip,
					 const void *end)
{
	return ip->protocol == IPPROTO_UDP &&
	       is_dhcp4_reply((const void *)ip + ip->ihl * 4UL, end);
}

static __always_inline __u32 exempt4(const struct packet *packet,
				     const struct iphdr *ip)
{
	const struct device_options *options;

	if (!may_be_dhcp4(ip, packet->end) ||
	    ip->frag_off & bpf_htons(IP4_MORE_FRAGMENTS | IP4_FRAGMENT_OFFSET))
		return NOT_EXEMPT;
	options = options_for(packet);
	return !options || options->needs_dhcp ? SLOT_DHCP4 : NOT_EXEMPT;
}

static __always_inline bool is_link_local(const struct in6_addr *address)
{
	return (address->s6_addr16[0] & bpf_htons(0xffc0)) == bpf_htons(0xfe80);
}

static __always_inline bool is_unspecified(const struct in6_addr *address)
{
	return !(address->s6_addr32[0] | address->s6_addr32[1] |
		 address->s6_addr32[2] | address->s6_addr32[3]);
}

/* No router has forwarded a packet whose hop limit is still 255. */
static __always_inline bool is_neighbour_discovery(const struct ipv6hdr *ip,
						   const void *end)
{
	const struct icmp6_start *icmp = (const void *)(ip + 1);

	return ip->hop_limit == 255 && fits(icmp, sizeof(*icmp), end) &&
	       icmp->type >= ND_ROUTER_SOLICITATION &&
	       icmp->type <= ND_REDIRECT && !icmp->code;
}

static __always_inline bool is_mld(const struct ipv6hdr *ip, const void *end)
{
	const struct mld_packet *mld = (const void *)(ip + 1);

	if (ip->hop_limit != 1 || !fits(mld, sizeof(*mld), end) ||
	    mld->options.nexthdr != IPPROTO_ICMPV6 || mld->options.hdrlen)
		return false;
	if (!is_link_local(&ip->saddr) && !is_unspecified(&ip->saddr))
		return false;
	return (mld->icmp.type >= MLD_QUERY && mld->icmp.type <= MLD_DONE) ||
	       mld->icmp.type == MLD2_REPORT;
}

static __always_inline bool is_dhcp6(const struct ipv6hdr *ip, const void *end)
{
	const struct udphdr *udp = (const void *)(ip + 1);

	if (!is_link_local(&ip->saddr) || !fits(udp, sizeof(*udp), end))
		return false;
	if (udp->dest == bpf_htons(PORT_DHCP6_CLIENT))
		return udp->source == bpf_htons(PORT_DHCP6_SERVER);
	return udp->dest == bpf_htons(PORT_DHCP6_SERVER) &&
	       udp->source == bpf_htons(PORT_DHCP6_CLIENT);
}

static __always_inline __u32 exempt6(const struct ipv6hdr *ip, const void *end)
{
	if (ip->nexthdr == IPPROTO_ICMPV6 && is_neighbour_discovery(ip, end))
		return SLOT_NEIGHBOUR;
	if (ip->nexthdr == IPPROTO_HOPOPTS && is_mld(ip, end))
		return SLOT_MLD;
	if (ip->nexthdr == IPPROTO_UDP && is_dhcp6(ip, end))
		return SLOT_DHCP6;
	return NOT_EXEMPT;
}

#endif
