// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* trace: dropped packets, each with the entry that the store has for it. */
#include <netinet/in.h>
#include <stdlib.h>
#include <time.h>

#include "base/error.h"
#include "bloomctl_sight.h"
#include "handle.h"
#include "lists/claims.h"
#include "lists/content.h"
#include "sight/capture.h"
#include "sight/names.h"
#include "sight/tap.h"

#define RATE_MAX 10000
#define MICROSECONDS 1000000

struct bloomctl_trace {
	struct tap_end tap;
	struct capture *capture;
	u64 left; /* of the packets that were asked for */
	u64 second; /* and how many it has had, from all CPUs */
	u32 taken;
	u64 shown;
	u64 dropped;
	u32 counters_id; /* and their drops at the last poll */
	u64 counted;

	/* During a poll. */
	struct snapshot snapshot;
	struct view lists;
	struct claims claims;
	bloomctl_drop_fn fn;
	void *context;
};

/* NULL in *@entry if it has gone since. */
static int find_entry(struct bloomctl_trace *trace, u32 rule,
		      const struct range *source, char text[RANGE_TEXT_MAX],
		      const char **entry)
{
	const struct view *view = &trace->lists;
	/* The program judges ::ffff:a.b.c.d as that IPv4 address. */
	const struct range judged =
		source->family == FAMILY_V6 && source->first >> 32 == 0xffff ?
			range_host4(source->first) :
			*source;
	const int err =
		rule_list(view, rule) ?
			claims_on_address(view, NULL, &judged, &trace->claims) :
			0;

	vec_for_each(claim, &trace->claims.ranges)
		if (!err && !*entry && rank_rule(view, claim->rank) == rule)
			*entry = range_format(&claim->range, text);
	trace->claims.ranges.len = 0;
	return err;
}

static u64 microseconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * MICROSECONDS + now.tv_nsec / 1000;
}

static int report(struct bloomctl_trace *trace, const struct sample *sample,
		  u64 time)
{
	const struct link *link =
		attached_link(&trace->snapshot.kernel, sample->ifindex);
	const struct range source = sample_address(sample, sample->source);
	const struct range destination =
		sample_address(sample, sample->destination);
	char texts[3][RANGE_TEXT_MAX];
	struct bloomctl_drop drop = {
		.microseconds = time,
		.device = link ? link->name : "?",
		.source = range_format(&source, texts[0]),
		.destination = range_format(&destination, texts[1]),
		.protocol = sample->protocol,
		.has_ports = sample->has_ports,
		.source_port = ntohs(sample->ports[0]),
		.destination_port = ntohs(sample->ports[1]),
		.size = sample->size,
		.monitored = sample->monitored,
	};
	int err = trace->lists.txn.mdb ? 0 :
					 view_open_mapped(trace->tap.store,
							  NULL, &trace->lists);

	if (!err)
		err = find_entry(trace, sample->rule, &source, texts[2],
				 &drop.entry);
	drop.list = rule_name(&trace->lists, sample->rule);
	return err ?: trace->fn(trace->context, &drop);
}

static int take_sample(void *context, void *data, size_t)
{
	const struct sample *sample = data;
	const u64 time = microseconds(CLOCK_REALTIME) -
			 microseconds(CLOCK_MONOTONIC) + sample->time / 1000;
	struct bloomctl_trace *trace = context;

	if (time / MICROSECONDS > trace->second) {
		trace->second = time / MICROSECONDS;
		trace->taken = 0;
	}
	if (!trace->left || trace->taken++ >= trace->tap.rate)
		return 0;
	trace->left--;
	trace->shown++;
	capture_add(trace->capture, sample,
		    (struct timeval){ (time_t)(time / MICROSECONDS),
				      (suseconds_t)(time % MICROSECONDS) });
	return report(trace, sample, time);
}

/* By the counters, which miss nothing even while this process stalls. */
static int count_drops(struct bloomctl_trace *trace,
		       const struct program *program)
{
	struct counts counts;
	const int err = program_count(program, &counts);
	const u64 counted = counts.dropped.packets + counts.monitored.packets;

	if (err)
		return err;
	if (trace->counters_id != program->maps[MAP_COUNTERS].id)
		trace->counted = trace->fn ? 0 : counted;
	trace->counters_id = program->maps[MAP_COUNTERS].id;
	trace->dropped += counted - trace->counted;
	trace->counted = counted;
	return 0;
}

static int poll_filter(struct bloomctl_trace *trace)
{
	const struct program *live = &trace->snapshot.kernel.live;
	const int result = count_drops(trace, live) ?:
				   tap_follow(&trace->tap, live);

	return result < 0 || !trace->fn ? MIN(result, 0) :
					  tap_drain(&trace->tap);
}

/* With no @fn, it only starts the trace. */
int bloomctl_trace_poll(struct bloomctl_trace *trace, bloomctl_drop_fn fn,
			void *context, struct bloomctl_traced *totals)
{
	int err = snapshot_open(trace->tap.store, &trace->snapshot);

	trace->fn = fn;
	trace->context = context;
	err = err ?: poll_filter(trace);
	snapshot_close(&trace->snapshot);
	view_close(&trace->lists);
	*totals = (struct bloomctl_traced){
		trace->shown, trace->dropped - MIN(trace->dropped, trace->shown)
	};
	return err ?: capture_flush(trace->capture);
}

int bloomctl_trace_open(struct bloomctl *bc,
			const struct bloomctl_trace_options *options,
			struct bloomctl_trace **out)
{
	struct bloomctl_trace *trace;
	int err;

	*out = NULL;
	if (options->rate > RATE_MAX)
		return fail(ERANGE, "a trace takes at most %d packets a second",
			    RATE_MAX);
	trace = calloc(1, sizeof(*trace));
	if (!trace)
		return fail_memory();
	*out = trace;
	trace->left = options->packets ?: UINT64_MAX;
	err = tap_open(&trace->tap, &bc->store,
		       options->rate ?: BLOOMCTL_DEFAULT_TRACE_RATE,
		       take_sample, trace);
	if (!err && options->capture)
		err = capture_open(options->capture, &trace->capture);
	if (err)
		return err;
	return bloomctl_trace_poll(trace, NULL, NULL,
				   &(struct bloomctl_traced){});
}

void bloomctl_trace_close(struct bloomctl_trace *trace)
{
	if (!trace)
		return;
	tap_close(&trace->tap);
	capture_close(trace->capture);
	claims_free(&trace->claims);
	free(trace);
}
