// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * What the program costs per packet. A driver writes the next of 4M sources
 * into a frame and tail-calls it; the same with an empty program is subtracted.
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <glob.h>
#include <unistd.h>

#include <bloomctl_sight.h>

#include "peers.h"
#include "peers.skel.h"
#include "report.h"
#include "selftests/lib/frame.h"
#include "workload.h"

#define CHECKED 20000
/* xdp-filter's flag for a match on the source address. */
#define XDP_FILTER_SOURCE 1

enum { EMPTY, OURS, LPM, HASH, XDP_FILTER, CONTENDERS };

static struct peers *peers;
static struct frame frame;

static void select_program(int program)
{
	need(!bpf_map_update_elem(bpf_map__fd(peers->maps.under_test),
				  &(int){ 0 }, &program, 0),
	     "cannot chain the program");
	peers->bss->cursor = 0;
}

static uint32_t drive(uint32_t packets)
{
	LIBBPF_OPTS(bpf_test_run_opts, run, .data_in = frame.bytes,
		    .data_size_in = frame.size, .repeat = packets);

	need(!bpf_prog_test_run_opts(bpf_program__fd(peers->progs.drive), &run),
	     "the test run failed");
	return run.retval;
}

static double time_program(void *program)
{
	double start;

	select_program(*(int *)program);
	start = cpu_nanoseconds();
	drive(SOURCES);
	return (cpu_nanoseconds() - start) / SOURCES;
}

static void fill(const struct bpf_map *map, const struct workload *workload,
		 bool prefixes)
{
	uint64_t values[1024];

	for (int cpu = 0; cpu < 1024; cpu++)
		values[cpu] = XDP_FILTER_SOURCE;
	for (size_t i = 0; i < workload->count; i++) {
		struct prefix_key key = { workload->prefixes[i].length };

		address_to_bytes((struct address){ workload->prefixes[i].first,
						   workload->v6 },
				 key.address);
		need(!bpf_map_update_elem(bpf_map__fd(map),
					  prefixes ? (void *)&key : key.address,
					  values, 0),
		     "cannot fill %s", bpf_map__name(map));
	}
}

static struct bpf_object *load_xdp_filter(const struct workload *workload)
{
	struct bpf_object *object;
	struct bpf_map *map;
	glob_t found;

	if (glob("/usr/lib/*/bpf/xdpfilt_alw_ip.o", 0, NULL, &found))
		return NULL;
	object = bpf_object__open(found.gl_pathv[0]);
	globfree(&found);
	need(object, "cannot open xdp-filter");
	bpf_object__for_each_map(map, object)
		bpf_map__set_pin_path(map, NULL);
	/* A tail call needs both programs to have the flag. */
	bpf_program__set_flags(bpf_object__next_program(object, NULL),
			       BPF_F_XDP_HAS_FRAGS);
	map = bpf_object__find_map_by_name(object, "filter_ipv4");
	need(!bpf_map__set_max_entries(map, workload->count) &&
		     !bpf_object__load(object),
	     "cannot load xdp-filter");
	fill(map, workload, false);
	return object;
}

static void load_peers(const struct workload *workload, bool hosts)
{
	struct bpf_map *trie;

	peers = peers__open();
	need(peers, "cannot open the peers");
	trie = workload->v6 ? peers->maps.prefixes6 : peers->maps.prefixes4;
	bpf_map__set_max_entries(trie, workload->count);
	bpf_map__set_max_entries(peers->maps.hosts, workload->count);
	need(!peers__load(peers), "cannot load the peers");
	fill(trie, workload, true);
	if (hosts)
		fill(peers->maps.hosts, workload, false);
}

/* Draws the sources, and holds every program to the right verdicts. */
static void prepare_mix(struct workload *workload, uint32_t percent,
			const int *programs, int count)
{
	bool listed[CHECKED];

	for (size_t i = 0; i < SOURCES; i++) {
		const bool hit = random_below(&workload->random, 100) < percent;

		if (i < CHECKED)
			listed[i] = hit;
		address_to_bytes(
			workload_source(workload, hit),
			&peers->bss->sources[workload->v6 ? 4 * i : i]);
	}
	for (int contender = OURS; contender < count; contender++) {
		select_program(programs[contender]);
		for (int i = 0; i < CHECKED; i++)
			need(drive(1) == (listed[i] ? XDP_DROP : XDP_PASS),
			     "contender %d is wrong", contender);
	}
}

static void compare(const char *title, struct workload *workload, bool hosts)
{
	static const char *const names[] = { [LPM] = "LPM trie",
					     [HASH] = "BPF hash",
					     [XDP_FILTER] = "xdp-filter" };
	const struct target targets[] = {
		[LPM] = hosts ? (struct target){ 8, 20 } :
				(struct target){ 3, 8 },
		[HASH] = { 2, 4 },
		[XDP_FILTER] = { 4, 8 },
	};
	struct bloomctl *bc = state_attach(BLOOMCTL_MODE_NATIVE);
	struct bpf_object *xdp_filter = hosts ? load_xdp_filter(workload) :
						NULL;
	const int count = xdp_filter ? CONTENDERS : HASH + hosts;
	struct contender contenders[CONTENDERS];
	int programs[CONTENDERS];
	char work[128];

	workload_load(workload, bc);
	load_peers(workload, hosts);
	frame = frame_from((struct address){ .v6 = workload->v6 });
	programs[EMPTY] = bpf_program__fd(peers->progs.pass_all);
	programs[OURS] = attached_program("edge");
	programs[LPM] = bpf_program__fd(peers->progs.by_prefix);
	programs[HASH] = bpf_program__fd(peers->progs.by_hash);
	if (xdp_filter)
		programs[XDP_FILTER] = bpf_program__fd(
			bpf_object__next_program(xdp_filter, NULL));
	else if (hosts)
		report_missing("xdp-filter");

	for (uint32_t percent = 0; percent <= 100; percent += 50) {
		prepare_mix(workload, percent, programs, count);
		for (int i = 0; i < count; i++)
			contenders[i] =
				(struct contender){ .run = time_program,
						    .context = &programs[i] };
		race(contenders, count);
		snprintf(work, sizeof(work), "%s, %u%% listed", title, percent);
		for (int i = LPM; i < count; i++)
			report_row(work,
				   contenders[OURS].best -
					   contenders[EMPTY].best,
				   names[i],
				   contenders[i].best - contenders[EMPTY].best,
				   targets[i]);
	}
	close(programs[OURS]);
	bpf_object__close(xdp_filter);
	peers__destroy(peers);
	bloomctl_close(bc);
}

enum option { BARE, DEFAULTS, WATCH, TRACE, LEARN, SHIELD, OPTIONS };

static struct bloomctl *state;

/* Turns it on for one round, on the filter that is attached. */
static double time_option(void *context)
{
	const enum option option = *(int *)context;
	struct bloomctl_watch *watch = NULL;
	struct bloomctl_trace *trace = NULL;
	double cost;
	int program;

	must(option >= LEARN ? bloomctl_learn(state, 0) :
			       bloomctl_learn_off(state));
	must(option == SHIELD ? bloomctl_shield(state, 600, BLOOMCTL_FORCE) :
				0);
	must(option == WATCH ? bloomctl_watch_open(state, &watch) : 0);
	must(option == TRACE ?
		     bloomctl_trace_open(state,
					 &(struct bloomctl_trace_options){},
					 &trace) :
		     0);
	program = option == BARE ? dup(bpf_program__fd(peers->progs.pass_all)) :
				   attached_program("edge");
	cost = time_program(&program);
	close(program);
	bloomctl_watch_close(watch);
	bloomctl_trace_close(trace);
	return cost;
}

/* Every packet is a TCP ACK, which learning and the shield have to look into. */
static void compare_options(void)
{
	static const char *const names[OPTIONS] = {
		[WATCH] = "Under watch",
		[TRACE] = "Under trace",
		[LEARN] = "Learning",
		[SHIELD] = "Shield up, no source known"
	};
	struct workload *workload = workload_new(false);
	struct contender contenders[OPTIONS];
	int options[OPTIONS];

	state = state_attach(BLOOMCTL_MODE_NATIVE);
	workload_scatter(workload, 100000, 32);
	workload_load(workload, state);
	load_peers(workload, false);
	frame = frame_build((struct address){},
			    &(struct frame_spec){ .protocol = IPPROTO_TCP,
						  .tcp_flags = 0x10 });
	prepare_mix(workload, 0, NULL, 0);
	for (int i = 0; i < OPTIONS; i++) {
		options[i] = i;
		contenders[i] = (struct contender){ .run = time_option,
						    .context = &options[i] };
	}
	race(contenders, OPTIONS);
	report_heading(
		"Options, with 100k hosts and none of the sources listed",
		"ns per packet");
	for (int i = WATCH; i < OPTIONS; i++)
		report_row(names[i], contenders[i].best - contenders[BARE].best,
			   "the defaults",
			   contenders[DEFAULTS].best - contenders[BARE].best,
			   (struct target){});
	peers__destroy(peers);
	bloomctl_close(state);
	free(workload);
}

static const struct {
	const char *title;
	const char *files[3];
	size_t scattered;
	uint32_t shortest;
	bool hosts;
	struct workload_form form;
} lists[] = {
	{ "IPsum", { "ipsum.txt" }, 0, 32, true },
	{ "1M hosts", {}, 1000000, 32, true },
	{ "FireHOL and DROP",
	  { "firehol_level1.netset", "firehol_level2.netset",
	    "spamhaus_drop.txt" },
	  0,
	  32,
	  false },
	{ "IPsum and DROP", { "ipsum.txt", "spamhaus_drop.txt" }, 0, 32, false },
	{ "200k prefixes", {}, 200000, 20, false },
	{ "IPv6", { "country_de_v6.txt" }, 100000, 128, false },
	{ "100k timed bans", {}, 100000, 32, true, { .timed = true } },
	{ "IPsum in 200 lists", { "ipsum.txt" }, 0, 32, true, { .lists = 200 } },
	{ "IPsum with ports",
	  { "ipsum.txt" },
	  0,
	  32,
	  true,
	  { .ports = "9,25,465,587" } },
};

int main(int argc, char **argv)
{
	libbpf_set_print(NULL);
	pin_to_cpu(0);
	report_heading("Program cost", "ns per packet");
	for (size_t i = 0; i < sizeof(lists) / sizeof(*lists); i++) {
		struct workload *workload =
			workload_new(lists[i].shortest > 32);
		bool found = true;

		workload->form = lists[i].form;
		for (int j = 0; j < 3 && lists[i].files[j]; j++)
			found &= workload_read(workload, lists[i].files[j]);
		workload_scatter(workload, lists[i].scattered,
				 lists[i].shortest);
		if (!found)
			report_missing(lists[i].title);
		else if (argc < 2 || strstr(lists[i].title, argv[1]))
			compare(lists[i].title, workload, lists[i].hosts);
		free(workload);
	}
	if (argc < 2 || !strcmp(argv[1], "Options"))
		compare_options();
	return 0;
}
