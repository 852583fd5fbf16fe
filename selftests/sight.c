// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Distinct sources, exact counters, top talkers and the shield, in large numbers. */
#include <bpf/bpf.h>
#include <net/if.h>
#include <pthread.h>
#include <sys/socket.h>

#include <bloomctl_sight.h>

#include "flood.skel.h"
#include "datapath/program.h"
#include "kselftest_harness.h"
#include "lib/frame.h"
#include "lib/state.h"

#define SCATTERED 0x9e3779b1U
#define IP4_DESTINATION 30
/* Under emulation a packet costs a hundred times as much. */
#define SCALED(count) ((count) / (getenv("GUEST") ? 50 : 1))

static const uint8_t payload[32];

static void flood(const char *like, uint32_t first, uint32_t step,
		  uint32_t count)
{
	const struct frame frame = frame_build(
		address_of(like),
		&(struct frame_spec){ .payload = payload,
				      .payload_size = sizeof(payload) });
	const int program = attached_program("edge");
	const struct xdp_md context = { .data_end = frame.size,
					.ingress_ifindex =
						if_nametoindex("edge") };
	static struct flood *driver;

	LIBBPF_OPTS(bpf_test_run_opts, run, .data_in = frame.bytes,
		    .data_size_in = frame.size, .repeat = count,
		    .ctx_in = &context, .ctx_size_in = sizeof(context));

	driver = driver ?: flood__open_and_load();
	need(driver && !bpf_map_update_elem(bpf_map__fd(driver->maps.filter),
					    &(int){ 0 }, &program, 0),
	     "cannot load the driver");
	driver->bss->next = first;
	driver->bss->step = step;
	need(!bpf_prog_test_run_opts(bpf_program__fd(driver->progs.flood),
				     &run) &&
		     run.retval != XDP_ABORTED,
	     "the flood failed");
	close(program);
}

static int copy_stats(void *out, const struct bloomctl_stats *stats)
{
	*(struct bloomctl_stats *)out = *stats;
	return 0;
}

/* Ends the period. Its pointers are of no use. */
static struct bloomctl_stats take_stats(struct bloomctl *bc)
{
	struct bloomctl_stats stats;

	must(bloomctl_stats_reset(bc, copy_stats, &stats));
	return stats;
}

/* Sets every bit of a per-CPU array of the filter. */
static void saturate(const char *name)
{
	uint32_t ids[64], size = sizeof(struct bpf_prog_info);
	struct bpf_prog_info program = { .nr_map_ids = 64,
					 .map_ids = (uintptr_t)ids };

	need(!bpf_obj_get_info_by_fd(attached_program("edge"), &program, &size),
	     "no program");
	for (uint32_t i = 0; i < program.nr_map_ids; i++) {
		const int fd = bpf_map_get_fd_by_id(ids[i]);
		struct bpf_map_info map = {};
		size_t bytes;
		void *ones;

		size = sizeof(map);
		if (bpf_obj_get_info_by_fd(fd, &map, &size) ||
		    strcmp(map.name, name) != 0)
			continue;
		bytes = (size_t)map.value_size * libbpf_num_possible_cpus();
		ones = memset(malloc(bytes), 0xff, bytes);
		for (uint32_t key = 0; key < map.max_entries; key++)
			need(!bpf_map_update_elem(fd, &key, ones, 0),
			     "cannot fill %s", name);
		free(ones);
	}
}

static bool within_3_percent(uint64_t estimate, uint64_t truth)
{
	return 100 * estimate >= 97 * truth && 100 * estimate <= 103 * truth;
}

FIXTURE(sight)
{
	struct bloomctl *bc;
};

FIXTURE_SETUP(sight)
{
	self->bc = state_attach(BLOOMCTL_MODE_NATIVE);
	state_add(self->bc, "feed", ARGS("2001:db8::/64", "203.0.113.0/24"), 0);
}

FIXTURE_TEARDOWN(sight)
{
	bloomctl_close(self->bc);
}

TEST_F_TIMEOUT(sight, distinct_sources_are_within_3_percent, 300)
{
	uint64_t random = strtoull(getenv("SEED") ?: "1", NULL, 10);
	bool in_a_row = true;

	for (uint32_t count = 100; count <= SCALED(10000000); count *= 10) {
		const uint32_t first = random_next(&random), half = count / 2;
		struct bloomctl_stats stats;

		/* Each CPU sees three quarters of them. */
		for (int cpu = 0; cpu < 2; cpu++) {
			const uint32_t skip = cpu * count / 4,
				       step = in_a_row ? 1 : SCATTERED;

			pin_to_cpu(cpu);
			flood("45.0.0.1", first + skip * step, step,
			      count - count / 4);
			flood("2001:db8::", first + cpu * half, 1, half);
		}
		stats = take_stats(self->bc);
		ASSERT_TRUE(
			within_3_percent(stats.passed_sources.count, count));
		ASSERT_TRUE(
			within_3_percent(stats.dropped_sources.count, count));
		ASSERT_FALSE(stats.passed_sources.saturated);
		in_a_row = !in_a_row;
	}
	ASSERT_EQ(take_stats(self->bc).passed_sources.count, 0);
	saturate("bloom_seen");
	ASSERT_TRUE(take_stats(self->bc).passed_sources.saturated);
}

static void *send_both(void *cpu)
{
	const struct frame frames[] = { frame_from(address_of("203.0.113.1")),
					frame_from(
						address_of("2001:db8:1::1")) };
	const int wire = wire_open("far", 0);

	pin_to_cpu(!!cpu);
	for (int i = 0; i < SCALED(100000); i++)
		/* The queue of a veth may be full, and then it has not been sent. */
		while (send(wire, frames[i % 2].bytes, frames[i % 2].size, 0) <
		       0)
			need(errno == ENOBUFS, "cannot send");
	return NULL;
}

TEST_F_TIMEOUT(sight, two_cpus_count_exactly_what_was_sent, 300)
{
	const uint64_t each = SCALED(100000);
	struct bloomctl_watch *watch;
	struct bloomctl_stats stats;
	pthread_t other;

	must(bloomctl_watch_open(self->bc, &watch));
	pthread_create(&other, NULL, send_both, self);
	send_both(NULL);
	pthread_join(other, NULL);
	bloomctl_watch_close(watch);
	stats = take_stats(self->bc);
	ASSERT_EQ(stats.dropped.packets, each);
	ASSERT_EQ(stats.passed.packets, each);
	ASSERT_EQ(stats.dropped.bytes,
		  each * frame_from(address_of("203.0.113.1")).size);
	ASSERT_EQ(stats.passed.bytes,
		  each * frame_from(address_of("2001:db8:1::1")).size);
}

/* A bit for each planted source that it names. */
static int note_top(void *found, const struct bloomctl_frame *frame)
{
	for (int section = BLOOMCTL_TOP_PASSED; section <= BLOOMCTL_TOP_DROPPED;
	     section++) {
		for (size_t i = 0; i < frame->sections[section].count; i++) {
			const uint32_t last =
				address_of(frame->sections[section].at[i].name)
					.value;

			if (last >> 4 == 0x2d00000)
				((uint32_t *)found)[section -
						    BLOOMCTL_TOP_PASSED] |=
					1U << last % 16;
		}
	}
	return 0;
}

/* They have 1% to 10% each, and nearly half comes from sources that send once. */
TEST_F_TIMEOUT(sight, the_planted_top_ten_are_found, 300)
{
	static const char *const likes[] = { "45.0.0.1", "2001:db8::" };
	const uint32_t unit = getenv("GUEST") ? 100 : 2000;
	struct bloomctl_watch *watch;
	uint32_t found[2] = {};

	must(bloomctl_watch_open(self->bc, &watch));
	for (int round = 0; round < 4; round++) {
		pin_to_cpu(round / 2);
		for (uint32_t i = 0; i < 10; i++) {
			must(bloomctl_watch_poll(watch));
			flood(likes[round % 2], 0x2d000000 + i, 0,
			      unit * (i + 1));
			flood(likes[round % 2], (round * 10 + i) << 20,
			      SCATTERED, 5 * unit);
		}
	}
	must(bloomctl_watch_frame(watch, note_top, found));
	bloomctl_watch_close(watch);
	ASSERT_EQ(found[0], 0x3ff);
	ASSERT_EQ(found[1], 0x3ff);
}

/* Runs the recorder on TCP data for each of them, as if this host had sent it. */
static void serve(uint32_t first, uint32_t count)
{
	struct frame frame = frame_build(
		address_of("192.0.2.1"),
		&(struct frame_spec){ .protocol = IPPROTO_TCP,
				      .tcp_flags = 0x10,
				      .payload = payload,
				      .payload_size = sizeof(payload) });
	/* NOLINTNEXTLINE(cert-env33-c): the command is the test's own. */
	FILE *tc = popen(
		"tc filter show dev edge egress | sed -n 's/.* id //p'", "r");
	char id[128] = "";
	int recorder;

	LIBBPF_OPTS(bpf_test_run_opts, run, .data_in = frame.bytes,
		    .data_size_in = frame.size);

	need(tc && fgets(id, sizeof(id), tc) && !pclose(tc),
	     "there is no recorder");
	recorder = bpf_prog_get_fd_by_id(strtoul(id, NULL, 10));
	for (uint32_t i = 0; i < count; i++) {
		address_to_bytes(
			(struct address){ (uint32_t)(first + i * SCATTERED),
					  false },
			frame.bytes + IP4_DESTINATION);
		need(!bpf_prog_test_run_opts(recorder, &run),
		     "the recorder failed");
	}
}

TEST_F_TIMEOUT(sight, the_shield_admits_a_million_known_and_few_others, 300)
{
	const uint32_t count = SCALED(1000000), half = count / 2;
	struct bloomctl_outcome outcome;
	struct bloomctl_known known;

	must(bloomctl_ip_destroy(self->bc, "feed", &outcome));
	must(bloomctl_learn(self->bc, 0));
	for (int cpu = 0; cpu < 2; cpu++) {
		pin_to_cpu(cpu);
		serve(1 + cpu * half * SCATTERED, half);
	}
	must(bloomctl_known(self->bc, &known));
	ASSERT_TRUE(within_3_percent(known.sources, count));
	must(bloomctl_shield(self->bc, 600, 0));
	for (int cpu = 0; cpu < 2; cpu++) {
		pin_to_cpu(cpu);
		flood("45.0.0.1", 1, SCATTERED, count);
	}
	ASSERT_EQ(take_stats(self->bc).dropped.packets, 0);
	flood("45.0.0.1", 1 + count * SCATTERED, SCATTERED, count);
	ASSERT_GE(take_stats(self->bc).shielded.packets, count / 100 * 99);
	flood("2001:db8::", 0, 1, count);
	ASSERT_GE(take_stats(self->bc).shielded.packets, count / 100 * 99);

	saturate("bloom_learnt");
	ASSERT_EQ(bloomctl_shield(self->bc, 600, 0), -EOVERFLOW);
}

TEST(counters_of_another_layout_stop_reports_but_no_change)
{
	const struct program older = { .id = 1 };
	struct counts counts;

	EXPECT_EQ(program_count(&older, &counts), -EPROTO);
	counts.dropped.packets = 1;
	EXPECT_EQ(program_count_kept(&older, &counts), 0);
	EXPECT_EQ(counts.dropped.packets, 0);
}

TEST_HARNESS_MAIN
