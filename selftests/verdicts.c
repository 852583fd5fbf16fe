// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Random overlapping lists through random changes: the program in the kernel,
 * its counters and ip check must all agree with the oracle at every edge.
 */
#include <linux/bpf.h>
#include <linux/if_ether.h>
#include <netinet/in.h>
#include <sys/syscall.h>
#include <time.h>

#include "kselftest_harness.h"
#include "lib/frame.h"
#include "lib/oracle.h"
#include "lib/state.h"

#define ENTRY_TEXT (2 * ADDRESS_TEXT)
#define EDIT_MAX 6
/* Far more than the test takes, so that only it decides what expires. */
#define EPOCH_SECONDS 10000
#define FIRST_PORT 20
#define PORTS 6

struct world {
	struct bloomctl *bc;
	struct oracle oracle;
	uint64_t random;
	int lists;
	bool scoped;
	bool timed;
	uint64_t counts[ORACLE_LISTS];
	uint64_t dropped;
	uint64_t wrong;
};

static struct world world;

/* Takes the place of libc's, for the library. */
int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
	const long result = syscall(SYS_clock_gettime, clock_id, tp);

	if (clock_id == CLOCK_REALTIME)
		tp->tv_sec += (long)world.oracle.epoch * EPOCH_SECONDS;
	return (int)result;
}

static uint32_t below(uint32_t limit)
{
	return random_below(&world.random, limit);
}

static const char *name_of(int list)
{
	static char name[16];

	snprintf(name, sizeof(name), "list%03d", list);
	return name;
}

/* Entries crowd around these, so that they overlap each other and protection. */
static struct address random_address(void)
{
	static const char *const spots[] = {
		"0.0.0.0",
		"9.255.255.255",
		"45.1.2.3",
		"45.1.128.0",
		"172.32.0.0",
		"198.51.100.1",
		"198.51.100.254",
		"224.0.0.0",
		"255.255.255.255",
		"0:0:0:1::",
		"2001:db8::",
		"2001:db8:0:ffff:ffff:ffff:ffff:ffff",
		"2a00:1450:4001:81b::200e",
		"fc00::",
		"fec0::",
		"ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff",
	};
	struct address address = address_of(spots[below(ARRAY_SIZE(spots))]);
	const uint32_t bits = address.v6 ? 128 : 32;

	address.value ^= random_wide(&world.random) &
			 mask_of(below(below(bits + 1) + 1));
	return address;
}

static struct oracle_entry random_entry(int list)
{
	const struct address address = random_address();
	const uint32_t bits = address.v6 ? 128 : 32;
	const uint128_t span = mask_of(below(below(bits - 4) + 1));
	const uint128_t room = mask_of(bits) - address.value;
	const uint128_t length = random_wide(&world.random) & span;
	struct oracle_entry entry = { address.value, address.value, address.v6,
				      .list = list };

	if (!below(3)) {
		entry.first &= ~span;
		entry.last |= span;
	} else if (!below(3)) {
		entry.last += length < room ? length : room;
	}
	return entry;
}

static const char *format_entry(const struct oracle_entry *entry,
				char text[ENTRY_TEXT])
{
	char first[ADDRESS_TEXT], last[ADDRESS_TEXT];

	snprintf(text, ENTRY_TEXT, "%s-%s",
		 address_format((struct address){ entry->first, entry->v6 },
				first),
		 address_format((struct address){ entry->last, entry->v6 },
				last));
	return text;
}

static uint32_t flags_for(int list)
{
	const bool allow = list % 5 == 4;

	world.oracle.lists[list].exists = true;
	world.oracle.lists[list].allow = allow;
	return allow ? BLOOMCTL_ALLOW : 0;
}

static struct bloomctl_scope scope_for(int list)
{
	const uint16_t first = FIRST_PORT + list % 4, last = first + list % 3;
	struct bloomctl_scope scope = {};
	static char ports[16];

	if (world.scoped && list % 4 != 1) {
		world.oracle.lists[list].first_port = first;
		world.oracle.lists[list].last_port = last;
		snprintf(ports, sizeof(ports), "%u-%u", first, last);
		scope.ports = ports;
	}
	if (world.scoped && list % 3 == 0) {
		world.oracle.lists[list].named_devices = true;
		world.oracle.lists[list].elsewhere = list % 6;
		scope.devices = list % 6 ? "far" : "edge,other";
	}
	return scope;
}

static uint32_t random_deadline(void)
{
	return world.timed && below(3) ? world.oracle.epoch + 1 + below(8) :
					 ORACLE_FOREVER;
}

static uint64_t seconds_until(uint32_t epoch)
{
	return epoch == ORACLE_FOREVER ?
		       0 :
		       (epoch - world.oracle.epoch) * EPOCH_SECONDS -
			       EPOCH_SECONDS / 2;
}

static int compare_answer(void *, const struct bloomctl_answer *answer)
{
	const int list = oracle_decide(&world.oracle, address_of(answer->query),
				       ORACLE_WORST_PORT);
	const char *named = NULL;

	/* A resolver is named before the list that it softens. */
	for (size_t i = 0; i < answer->nr_matches && !named; i++)
		named = answer->matches[i].list ?
				answer->matches[i].list->name :
				NULL;
	if (answer->blocked ==
		    (list != ORACLE_NONE && !world.oracle.lists[list].allow) &&
	    (list == ORACLE_NONE || world.scoped ||
	     (named && !strcmp(named, name_of(list)))))
		return 0;
	fprintf(stderr, "# ip check is wrong about %s\n", answer->query);
	world.wrong++;
	return 0;
}

static void probe(int program, struct address address, char text[ADDRESS_TEXT])
{
	static const uint16_t tag[] = { ETH_P_8021Q, 0 };
	const struct frame_spec spec = {
		/* A tagged frame takes no shortcut. */
		.tags = below(4) ? NULL : tag,
		.protocol = below(2) ? IPPROTO_TCP : IPPROTO_UDP,
		.ports = { 0, FIRST_PORT + below(PORTS) }
	};
	const int list = oracle_decide(&world.oracle, address, spec.ports[1]);
	const bool drop = list != ORACLE_NONE &&
			  !world.oracle.lists[list].allow;
	const struct frame frame = frame_build(address, &spec);

	address_format(address, text);
	if (list != ORACLE_NONE)
		world.counts[list]++;
	world.dropped += drop;
	if (frame_run(program, &frame) != (drop ? XDP_DROP : XDP_PASS)) {
		fprintf(stderr, "# the program is wrong about %s\n", text);
		world.wrong++;
	}
}

static void probe_edges(const struct oracle_entry *entries, size_t count)
{
	char (*texts)[ADDRESS_TEXT] = calloc(4 * count + 1, sizeof(*texts));
	const char **queries = calloc(4 * count + 1, sizeof(*queries));
	const int program = attached_program("edge");

	for (size_t i = 0; i < 4 * count; i++) {
		const struct oracle_entry *entry = &entries[i / 4];
		const uint128_t edges[] = { entry->first - 1, entry->first,
					    entry->last, entry->last + 1 };

		probe(program,
		      (struct address){ edges[i % 4] &
						mask_of(entry->v6 ? 128 : 32),
					entry->v6 },
		      texts[i]);
		queries[i] = texts[i];
	}
	must(bloomctl_ip_check(world.bc,
			       (struct bloomctl_args){ queries, 4 * count },
			       compare_answer, NULL));
	close(program);
	free(queries);
	free(texts);
}

static void load(int list, uint32_t count)
{
	const bool keep_private = list % 5 == 1;
	FILE *source = source_create();
	char text[ENTRY_TEXT];

	for (size_t i = 0; i < world.oracle.count; i++)
		if (world.oracle.entries[i].list == list)
			world.oracle.entries[i].loaded = false;
	while (count--) {
		const struct oracle_entry entry = random_entry(list);
		uint32_t *loaded = &oracle_entry(&world.oracle, &entry)->loaded;
		const uint32_t deadline = random_deadline();

		*loaded = deadline > *loaded ? deadline : *loaded;
		fputs(format_entry(&entry, text), source);
		if (deadline != ORACLE_FOREVER)
			fprintf(source, " timeout %llu",
				(unsigned long long)seconds_until(deadline));
		fputc('\n', source);
	}
	for (uint32_t i = 0; list == world.oracle.crowd_list && i < CROWD_HOSTS;
	     i++)
		fprintf(source, "%s\n",
			address_format((struct address){ CROWD_FIRST + 3 * i },
				       text));
	world.oracle.lists[list].keep_private = keep_private;
	state_load_with(
		world.bc, name_of(list), source,
		(struct bloomctl_load_options){
			flags_for(list) | BLOOMCTL_FORCE |
				(keep_private ? BLOOMCTL_KEEP_PRIVATE : 0),
			scope_for(list) });
	oracle_tidy(&world.oracle);
}

static void empty(int list, bool destroy)
{
	struct bloomctl_outcome outcome;
	uint64_t entries = 0;

	if (!world.oracle.lists[list].exists)
		return;
	for (size_t i = 0; i < world.oracle.count; i++) {
		struct oracle_entry *entry = &world.oracle.entries[i];

		if (entry->list == list) {
			entry->loaded = entry->added = false;
			entries++;
		}
	}
	oracle_tidy(&world.oracle);
	must((destroy ? bloomctl_ip_destroy :
			bloomctl_ip_flush)(world.bc, name_of(list), &outcome));
	world.wrong += outcome.changed != entries;
	if (destroy) {
		memset(&world.oracle.lists[list], 0,
		       sizeof(world.oracle.lists[list]));
		world.counts[list] = 0;
	}
}

/* An entry that is there already: in @list if one turns up, else in any. */
static struct oracle_entry known_entry(int list)
{
	struct oracle_entry entry = random_entry(list);

	for (int tries = 0; tries < 8 * world.lists && world.oracle.count;
	     tries++) {
		entry = world.oracle.entries[below(world.oracle.count)];
		if (entry.list == list || !below(4 * world.lists))
			break;
	}
	entry.list = list;
	return entry;
}

static bool is_wide(const struct oracle_entry *entry)
{
	return (entry->last - entry->first) >> (entry->v6 ? 100 : 20);
}

static void edit(int list, bool adding)
{
	struct oracle_entry entries[EDIT_MAX] = {};
	const char *items[EDIT_MAX];
	const struct bloomctl_args args = { items,
					    1 + below(below(EDIT_MAX) + 1) };
	char texts[EDIT_MAX][ENTRY_TEXT];
	const uint32_t deadline = random_deadline();
	bool force = !below(4), ranged = false;

	if (!adding && !world.oracle.lists[list].exists)
		return;
	for (size_t i = 0; i < args.count; i++) {
		entries[i] = below(4) < (adding ? 1U : 3U) ? known_entry(list) :
							     random_entry(list);
		items[i] = format_entry(&entries[i], texts[i]);
		force |= is_wide(&entries[i]);
		ranged |= entries[i].first != entries[i].last;
	}
	/* The guard on width has tests of its own. */
	for (size_t i = 0; i < world.oracle.count; i++)
		force |= world.oracle.entries[i].list == list &&
			 is_wide(&world.oracle.entries[i]) && ranged;
	for (size_t i = 0; i < args.count; i++) {
		struct oracle_entry *entry =
			oracle_entry(&world.oracle, &entries[i]);

		entry->added = adding ? deadline : 0;
		entry->loaded = adding ? entry->loaded : 0;
		entry->forced = adding &&
				(entry->forced ||
				 (force && entry->first == entry->last));
	}
	oracle_tidy(&world.oracle);
	if (adding)
		state_add_with(
			world.bc, name_of(list), args,
			(struct bloomctl_add_options){
				flags_for(list) | (force ? BLOOMCTL_FORCE : 0),
				scope_for(list), seconds_until(deadline) });
	else
		state_del(world.bc, name_of(list), args);
	probe_edges(entries, args.count);
}

static void change_at_random(void)
{
	const int list = (int)below(world.lists);
	const uint32_t dice = below(100);

	if (list == world.oracle.crowd_list)
		return;
	if (dice < 55)
		edit(list, true);
	else if (dice < 96)
		edit(list, false);
	else if (dice < 98)
		load(list, below(200));
	else
		empty(list, dice == 99);
}

static int compare_counts(void *, const struct bloomctl_stats *stats)
{
	size_t next = 0;

	world.wrong += stats->dropped.packets != world.dropped;
	for (int list = 0; list < world.lists; list++) {
		uint64_t entries =
			list == world.oracle.crowd_list ? CROWD_HOSTS : 0;

		if (!world.oracle.lists[list].exists)
			continue;
		for (size_t i = 0; i < world.oracle.count; i++)
			entries += world.oracle.entries[i].list == list;
		if (next < stats->nr_lists &&
		    stats->lists[next].list.entries == entries &&
		    stats->lists[next++].count.packets == world.counts[list])
			continue;
		fprintf(stderr, "# the counts of %s are wrong\n",
			name_of(list));
		world.wrong++;
	}
	return next != stats->nr_lists;
}

static void probe_everything(void)
{
	probe_edges(world.oracle.entries, world.oracle.count);
	must(bloomctl_stats(world.bc, compare_counts, NULL));
}

/* Expired entries stay in the kernel's table, which must then look past them. */
static void let_time_pass(void)
{
	static struct oracle before;

	before = world.oracle;
	world.oracle.epoch++;
	oracle_tidy(&world.oracle);
	/* Before and after a change has taken them out of the store. */
	must(bloomctl_stats(world.bc, compare_counts, NULL));
	/* That also tells the kernel of this clock, which it reads once a tick. */
	state_del(world.bc, name_of(1), ARGS("3fff::1"));
	usleep(30000);
	probe_edges(before.entries, before.count);
}

FIXTURE(lists){};

FIXTURE_VARIANT(lists)
{
	uint64_t seed;
	int lists;
	uint32_t loaded;
	int changes;
	bool crowd;
	bool scoped;
	bool timed;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(lists, from_empty) { 1, 5, 0, 1500 };
FIXTURE_VARIANT_ADD(lists, one_crowded) { 2, 1, 3000, 500 };
FIXTURE_VARIANT_ADD(lists, a_few) { 3, 10, 200, 1000 };
FIXTURE_VARIANT_ADD(lists, three_hundred) { 4, ORACLE_LISTS, 4, 200 };
FIXTURE_VARIANT_ADD(lists, over_a_crowd) { 5, 5, 0, 2400, true };
FIXTURE_VARIANT_ADD(lists, timed) { 6, 5, 100, 1200, .timed = true };
FIXTURE_VARIANT_ADD(lists, scoped) { 7, 15, 100, 600, .scoped = true };
FIXTURE_VARIANT_ADD(lists, everything) { 8, 15, 100, 1200, true, true, true };
/* clang-format on */

FIXTURE_SETUP(lists)
{
	world.random = variant->seed + strtoull(getenv("SEED") ?: "0", NULL, 0);
	world.lists = variant->lists;
	world.scoped = variant->scoped;
	world.timed = variant->timed;
	world.oracle.crowd_list = variant->crowd ? 2 : ORACLE_NONE;
	world.oracle.own = address_of("198.51.100.1");
	world.oracle.gateway = address_of("198.51.100.254");
	world.bc = state_create();
	enter_test_network();
	shell("ip addr add 198.51.100.1/24 dev edge && ip route add default via 198.51.100.254");
	for (int list = 0; list < world.lists && variant->loaded; list++)
		load(list,
		     variant->loaded /
			     (getenv("GUEST") && world.lists < 100 ? 10 : 1));
	if (variant->crowd)
		load(world.oracle.crowd_list, 0);
	state_attach_to(world.bc, "edge", BLOOMCTL_MODE_AUTO);
}

FIXTURE_TEARDOWN(lists)
{
	bloomctl_close(world.bc);
}

TEST_F_TIMEOUT(lists, agree_with_the_oracle, 300)
{
	/* The code is the same under emulation, where time is dear. */
	const int share = getenv("GUEST") ? 30 : 3;
	const int changes = variant->changes / (getenv("LONG") ? 1 : share);

	probe_everything();
	for (int i = 1; i <= changes && !world.wrong; i++) {
		change_at_random();
		if (world.timed && i % 30 == 0 && world.oracle.lists[1].exists)
			let_time_pass();
		if (i % 100 == 0)
			probe_everything();
	}
	probe_everything();
	must(bloomctl_restore(world.bc));
	probe_everything();
	EXPECT_EQ(world.wrong, 0);
	EXPECT_GT(world.dropped, 100);
}

TEST_HARNESS_MAIN
