// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Frames of every kind: the verdict of the program, and where it counts them. */
#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include "kselftest_harness.h"
#include "lib/frame.h"
#include "lib/state.h"

#define LISTED4 "203.0.113.9"
#define LISTED6 "2001:db8::9"
#define LINK_LOCAL "fe80::9"
#define RESOLVER4 "192.0.2.53"
#define RESOLVER6 "2001:db8::53"
#define DROPPED "bad"

#define Q ETH_P_8021Q
#define ICMP6(type, code, hops) \
	.protocol = IPPROTO_ICMPV6, .icmp = { type, code }, .hop_limit = hops
#define TCP(port, flags) \
	.protocol = IPPROTO_TCP, .ports = { port }, .tcp_flags = flags
#define BOOTP(body) .payload = body, .payload_size = sizeof(body)

static const uint8_t dhcp_reply[240] = { 2, [236] = 99, 130, 83, 99 };
static const uint8_t dhcp_request[240] = { 1, [236] = 99, 130, 83, 99 };
static const uint8_t no_cookie[240] = { 2 };

static const struct {
	const char *what;
	const char *source;
	const char *counter;
	struct frame_spec spec;
} cases[] = {
	/* clang-format off */
	{ "listed IPv4", LISTED4, DROPPED, {} },
	{ "listed IPv6", LISTED6, DROPPED, {} },
	{ "clean IPv4", "203.0.114.0", "unlisted", {} },
	{ "clean IPv6", "2001:db9::", "unlisted", {} },
	{ "allowed IPv4", "203.0.113.200", "good", {} },
	{ "mapped IPv4", "::ffff:" LISTED4, DROPPED, {} },
	{ "IP options", LISTED4, DROPPED, { .option_words = 10 } },
	{ "802.1Q", LISTED4, DROPPED, { TAGS(Q) } },
	{ "802.1Q, IPv6", LISTED6, DROPPED, { TAGS(Q) } },
	{ "802.1Q, clean", "203.0.114.0", "unlisted", { TAGS(Q) } },
	{ "QinQ", LISTED4, DROPPED, { TAGS(ETH_P_8021AD, Q) } },
	{ "two 802.1Q tags", LISTED6, DROPPED, { TAGS(Q, Q) } },
	{ "eight tags", LISTED4, DROPPED, { TAGS(Q, Q, Q, Q, Q, Q, Q, Q) } },
	{ "PPPoE", LISTED4, DROPPED, { .pppoe = 2 } },
	{ "PPPoE, tagged, short protocol", LISTED6, DROPPED, { TAGS(Q), .pppoe = 1 } },
	{ "PPPoE, clean", "203.0.114.0", "unlisted", { .pppoe = 2 } },
	{ "nine tags", LISTED4, "unknown", { TAGS(Q, Q, Q, Q, Q, Q, Q, Q, Q) } },

	{ "router solicitation", LINK_LOCAL, "neighbour-discovery", { ICMP6(133, 0, 255) } },
	{ "neighbour advertisement", LISTED6, "neighbour-discovery", { ICMP6(136, 0, 255) } },
	{ "redirect, tagged", LINK_LOCAL, "neighbour-discovery", { TAGS(Q), ICMP6(137, 0, 255) } },
	{ "routed solicitation", LISTED6, DROPPED, { ICMP6(135, 0, 254) } },
	{ "solicitation with a code", LISTED6, DROPPED, { ICMP6(135, 1, 255) } },
	{ "echo at 255 hops", LISTED6, DROPPED, { ICMP6(128, 0, 255) } },
	{ "type 138", LISTED6, DROPPED, { ICMP6(138, 0, 255) } },
	{ "MLD query", LINK_LOCAL, "mld", { EXTENSIONS(IPPROTO_HOPOPTS), ICMP6(130, 0, 1) } },
	{ "MLDv2 report", "::", "mld", { EXTENSIONS(IPPROTO_HOPOPTS), ICMP6(143, 0, 1) } },
	{ "MLD from afar", LISTED6, DROPPED, { EXTENSIONS(IPPROTO_HOPOPTS), ICMP6(130, 0, 1) } },
	{ "MLD at two hops", LINK_LOCAL, DROPPED, { EXTENSIONS(IPPROTO_HOPOPTS), ICMP6(130, 0, 2) } },
	{ "echo dressed as MLD", LINK_LOCAL, DROPPED, { EXTENSIONS(IPPROTO_HOPOPTS), ICMP6(128, 0, 1) } },

	{ "DHCPv6 reply", LINK_LOCAL, "dhcpv6", { .ports = { 547, 546 } } },
	{ "DHCPv6 request", LINK_LOCAL, "dhcpv6", { .ports = { 546, 547 } } },
	{ "DHCPv6 from afar", LISTED6, DROPPED, { .ports = { 547, 546 } } },
	{ "DHCPv6 to another port", LINK_LOCAL, DROPPED, { .ports = { 547, 53 } } },
	{ "DHCPv4 reply", LISTED4, "dhcpv4", { .ports = { 67, 68 }, BOOTP(dhcp_reply) } },
	{ "DHCPv4 reply, options", LISTED4, "dhcpv4", { .option_words = 1, .ports = { 67, 68 }, BOOTP(dhcp_reply) } },
	{ "DHCPv4 request", LISTED4, DROPPED, { .ports = { 67, 68 }, BOOTP(dhcp_request) } },
	{ "DHCPv4 with no cookie", LISTED4, DROPPED, { .ports = { 67, 68 }, BOOTP(no_cookie) } },
	{ "DHCPv4 ports alone", LISTED4, DROPPED, { .ports = { 67, 68 } } },
	{ "DHCPv4 to another port", LISTED4, DROPPED, { .ports = { 67, 53 }, BOOTP(dhcp_reply) } },
	{ "DHCPv4 in a fragment", LISTED4, DROPPED, { .fragment = 1, .ports = { 67, 68 }, BOOTP(dhcp_reply) } },

	{ "DNS reply", RESOLVER4, "dns", { .ports = { 53 } } },
	{ "DNS reply, IPv6", RESOLVER6, "dns", { .ports = { 53 } } },
	{ "DNS over TCP", RESOLVER4, "dns", { TCP(53, TH_SYN | TH_ACK) } },
	{ "DNS over TLS", RESOLVER6, "dns", { TCP(853, TH_ACK) } },
	{ "DNS, first fragment", RESOLVER6, "dns", { EXTENSIONS(IPPROTO_FRAGMENT), .fragment = 1, .ports = { 53 } } },
	{ "DNS, later fragment", RESOLVER4, "dns", { .fragment = 185 } },
	{ "DNS, later IPv6 fragment", RESOLVER6, "dns", { EXTENSIONS(IPPROTO_FRAGMENT), .fragment = 1232 } },
	{ "resolver, other port", RESOLVER4, DROPPED, { .ports = { 54, 53 } } },
	{ "resolver, other first fragment", RESOLVER4, DROPPED, { .fragment = 0x2000 } },
	{ "resolver connects", RESOLVER4, DROPPED, { TCP(53, TH_SYN) } },
	{ "port 53 of another host", LISTED4, DROPPED, { .ports = { 53 } } },
	/* clang-format on */
};

FIXTURE(filter)
{
	struct bloomctl *bc;
	int program;
};

FIXTURE_VARIANT(filter)
{
	const char *bad;
	const char *good;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(filter, prefixes) { "203.0.113.0/24", "203.0.113.128/25" };
/* With no prefix near them, these take the shortcut. */
FIXTURE_VARIANT_ADD(filter, hosts) { LISTED4, "203.0.113.200" };
/* clang-format on */

FIXTURE_SETUP(filter)
{
	shell("printf 'nameserver %%s\\n' " RESOLVER4 " " RESOLVER6
	      " >/etc/resolv.conf");
	self->bc = state_attach(BLOOMCTL_MODE_AUTO);
	state_add(self->bc, DROPPED,
		  ARGS(variant->bad, "192.0.2.0/24", "2001:db8::/32",
		       "fe80::/10", "::"),
		  0);
	state_add(self->bc, "good", ARGS(variant->good), BLOOMCTL_ALLOW);
	self->program = attached_program("edge");
}

FIXTURE_TEARDOWN(filter)
{
	bloomctl_close(self->bc);
}

static bool counts_as(struct bloomctl *bc, int program, struct frame frame,
		      const char *counter)
{
	const struct bloomctl_count before = state_count(bc, counter);
	const uint32_t verdict = frame_run(program, &frame);
	const struct bloomctl_count after = state_count(bc, counter);

	return verdict == (strcmp(counter, DROPPED) ? XDP_PASS : XDP_DROP) &&
	       after.packets == before.packets + 1 &&
	       after.bytes == before.bytes + frame.size;
}

TEST_F_TIMEOUT(filter, each_kind_of_frame, 120)
{
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct frame frame = frame_build(
			address_of(cases[i].source), &cases[i].spec);

		EXPECT_TRUE(counts_as(self->bc, self->program, frame,
				      cases[i].counter))
		TH_LOG("%s", cases[i].what);
	}
	EXPECT_TRUE(counts_as(self->bc, self->program, frame_of_type(ETH_P_ARP),
			      "arp"));
	EXPECT_TRUE(counts_as(self->bc, self->program,
			      frame_of_type(ETH_P_LLDP), "unknown"));
	EXPECT_EQ(state_count(self->bc, "dropped").packets +
			  state_count(self->bc, "passed").packets,
		  ARRAY_SIZE(cases) + 2);
}

TEST_F_TIMEOUT(filter, a_frame_cut_before_its_source_passes, 120)
{
	const struct frame_spec spec = { TAGS(Q), .ports = { 67, 68 },
					 BOOTP(dhcp_reply) };
	uint64_t cut = 0;

	for (int v6 = 0; v6 < 2; v6++) {
		struct frame frame =
			frame_build(address_of(v6 ? LISTED6 : LISTED4), &spec);
		const uint32_t whole = ETH_HLEN + 4 + (v6 ? 40 : 20);

		while (--frame.size >= ETH_HLEN) {
			EXPECT_EQ(frame_run(self->program, &frame),
				  frame.size < whole ? XDP_PASS : XDP_DROP);
			cut += frame.size < whole;
		}
	}
	EXPECT_EQ(state_count(self->bc, "truncated").packets, cut);
}

static bool dhcp_passes(struct bloomctl *bc, const char *configuration)
{
	const struct frame_spec spec = { .ports = { 67, 68 },
					 BOOTP(dhcp_reply) };
	const struct frame frame = frame_build(address_of(LISTED4), &spec);

	shell("%s", configuration);
	state_add(bc, DROPPED, ARGS(LISTED4), 0);
	return frame_run(attached_program("edge"), &frame) == XDP_PASS;
}

TEST_F_TIMEOUT(filter, dhcp_passes_only_where_it_is_awaited, 120)
{
	EXPECT_TRUE(dhcp_passes(self->bc, "true"));
	EXPECT_TRUE(dhcp_passes(
		self->bc, "ip addr add 169.254.1.1/16 scope link dev edge"));
	EXPECT_FALSE(dhcp_passes(self->bc, "ip addr add 10.0.0.2/24 dev edge"));
	EXPECT_TRUE(dhcp_passes(
		self->bc,
		"ip addr change 10.0.0.2/24 dev edge valid_lft 600 preferred_lft 600"));
}

TEST_F_TIMEOUT(filter, force_blocks_a_resolver_outright, 120)
{
	const struct frame reply = frame_build(
		address_of(RESOLVER4), &(struct frame_spec){ .ports = { 53 } });

	state_add(self->bc, DROPPED, ARGS(RESOLVER4), 0);
	EXPECT_TRUE(counts_as(self->bc, self->program, reply, "dns"));
	state_add(self->bc, DROPPED, ARGS(RESOLVER4), BLOOMCTL_FORCE);
	EXPECT_TRUE(counts_as(self->bc, self->program, reply, DROPPED));
	state_del(self->bc, DROPPED, ARGS(RESOLVER4));
	EXPECT_TRUE(counts_as(self->bc, self->program, reply, "dns"));
}

TEST_HARNESS_MAIN
