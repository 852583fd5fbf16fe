// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* stats. It reads the entries of no list. */
#include "bpf/sources.h"
#include "datapath/change.h"
#include "datapath/snapshot.h"
#include "lists/claims.h"
#include "lists/content.h"
#include "sight/estimate.h"
#include "sight/names.h"
#include "store/mail_counts.h"

/* Beyond this, too few bits are left clear for 3%. */
#define SEEN_MAX 250000000

struct list_reports VEC_OF(struct bloomctl_list_stats);

static struct bloomctl_count count_since(struct counter now,
					 struct counter baseline)
{
	if (now.packets < baseline.packets)
		return (struct bloomctl_count){};
	return (struct bloomctl_count){ now.packets - baseline.packets,
					now.bytes - baseline.bytes };
}

static struct bloomctl_count count_of(struct counter counter)
{
	return count_since(counter, (struct counter){});
}

static struct bloomctl_sources count_sources(const struct seen *cpus,
					     size_t count, bool dropped)
{
	struct bit_class levels[SEEN_LEVELS];
	u64 sources;

	for (u32 level = 0; level < SEEN_LEVELS; level++)
		levels[level] =
			(struct bit_class){ 0.5 / (SEEN_BUCKETS << level),
					    SEEN_BUCKETS, 0 };
	for (u32 i = 0; i < SEEN_BUCKETS; i++) {
		u32 merged = 0;

		for (size_t cpu = 0; cpu < count; cpu++)
			merged |= cpus[cpu].buckets[dropped][i];
		for (; merged; merged &= merged - 1)
			levels[__builtin_ctz(merged)].set++;
	}
	sources = estimate_keys(levels, SEEN_LEVELS, SEEN_MAX);
	return (struct bloomctl_sources){ sources, sources == SEEN_MAX };
}

static int report_sources(const struct program *program,
			  struct bloomctl_stats *stats)
{
	struct VEC_OF(struct seen) copies __vec = {};
	const int cpus = program_read(program, MAP_SEEN, 0, 1, &copies);

	if (cpus <= 0)
		return cpus;
	stats->passed_sources = count_sources(copies.at, cpus, false);
	stats->dropped_sources = count_sources(copies.at, cpus, true);
	return 0;
}

static int report(struct view *view, const struct program *program,
		  bloomctl_stats_fn fn, void *context)
{
	struct bloomctl_pass_stats passes[NR_PASS_SLOTS];
	struct bloomctl_stats stats = {
		.attached = program->id,
		.since = program->id ? view->state.counting_since : 0,
		.has_filter = view_has_filter(view),
		.passes = passes,
		.nr_passes = NR_PASS_SLOTS,
	};
	struct VEC_OF(struct list_texts) texts __vec = {};
	struct list_reports lists __vec = {};
	struct names monitors __vec = {};
	struct counts counts;
	int err;

	err = view_expire(view, false);
	err = err ?: vec_reserve(&texts, view->lists.len);
	err = err ?: program_count(program, &counts);
	err = err ?: report_sources(program, &stats);
	err = err ?: describe_stance(view, program, &monitors, &stats.stance);
	if (err)
		return err;
	stats.passed = count_of(counts.passed);
	stats.dropped = count_of(counts.dropped);
	stats.monitored = count_of(counts.monitored);
	stats.filtered = count_of(counts.by_rule[RULE_FILTERED]);
	stats.shielded = count_of(counts.by_rule[RULE_SHIELDED]);
	for (u32 slot = 0; slot < NR_PASS_SLOTS; slot++)
		passes[slot] = (struct bloomctl_pass_stats){
			rule_name(view, RULE_PASS(slot)),
			count_of(counts.by_rule[RULE_PASS(slot)])
		};
	vec_for_each(list, &view->lists) {
		const struct bloomctl_list_stats each = {
			list_describe(list, &texts.at[lists.len]),
			count_since(counts.by_rule[list_rule(list)],
				    list->record.baseline),
		};

		err = err ?: vec_push(&lists, each);
	}
	stats.lists = lists.at;
	stats.nr_lists = lists.len;
	return err ?: fn(context, &stats);
}

int bloomctl_stats(struct bloomctl *bc, bloomctl_stats_fn fn, void *context)
{
	struct snapshot snapshot __cleanup(snapshot_close) = {};
	const int err = snapshot_open(&bc->store, &snapshot);

	if (err)
		return err;
	return report(&snapshot.view, &snapshot.kernel.live, fn, context);
}

/* New maps, since zeroing those in use would race with the CPUs that count. */
static int start_period(struct bloomctl *bc, struct view *before,
			struct program *old)
{
	struct change change __change = CHANGE_INIT(bc);
	int err = change_begin_rebuild(&change);

	err = err ?: view_open(&bc->store, false, before);
	change.loader.counts_anew = true;
	log_append(&change.summary, "stats --reset");
	err = err ?: change_commit(&change);
	if (err)
		return err;
	mail_counts_reset(&bc->store);
	*old = change.kernel.live;
	change.kernel.live = (struct program){};
	return 0;
}

int bloomctl_stats_reset(struct bloomctl *bc, bloomctl_stats_fn fn,
			 void *context)
{
	struct program old __cleanup(program_close) = {};
	struct view before __view = {};
	int err;

	err = start_period(bc, &before, &old);
	if (err)
		return err;
	return report(&before, &old, fn, context);
}
