// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <stdlib.h>

#include "base/sort.h"
#include "bloomctl.h"
#include "lists/claims.h"
#include "lists/content.h"

void claims_free(struct claims *claims)
{
	vec_free(&claims->ranges);
	vec_free(&claims->hosts);
	vec_free(&claims->timed_hosts);
}

enum level reason_level(enum reason reason)
{
	switch (reason) {
	case REASON_OWN_ADDRESS:
	case REASON_GATEWAY:
	case REASON_SSH_PEER:
		return LEVEL_GUARDED;
	case REASON_RESOLVER:
		return LEVEL_RESOLVER;
	default:
		return LEVEL_PRIVATE;
	}
}

enum level loaded_level(const struct list *list)
{
	return list->record.flags & LIST_KEEP_PRIVATE ? LEVEL_ADDED :
							LEVEL_LOADED;
}

static u32 list_rank(const struct view *view, const struct list *list,
		     enum level level)
{
	return rank_of(list->record.flags & LIST_ALLOW ? LEVEL_ALLOWED : level,
		       list - view->lists.at);
}

u32 list_rule(const struct list *list)
{
	return RULE_PASS(list->record.slot) |
	       (list->record.flags & LIST_ALLOW ? 0 : RULE_DROP);
}

u32 rank_rule(const struct view *view, u32 rank)
{
	const struct list *list = rank_list(view, rank);

	if (list)
		return list_rule(list);
	if (rank_level(rank) == LEVEL_RESOLVER)
		return RULE_PASS(SLOT_DNS);
	/* Only where it is needed, since it makes the table deeper. */
	return rank != RANK_NONE && view_may_drop_unlisted(view) ? RULE_SPARED :
								   RULE_NONE;
}

static int claim_entries(const struct entries *entries, u32 rank,
			 struct claims *out)
{
	int err;

	err = vec_reserve(&out->hosts, entries->hosts.len);
	err = err ?: vec_reserve(&out->ranges, entries->ranges.len);
	if (err)
		return err;
	vec_for_each(host, &entries->hosts)
		out->hosts.at[out->hosts.len++] =
			(struct host_value){ rank, *host };
	vec_for_each(range, &entries->ranges)
		out->ranges.at[out->ranges.len++] =
			(struct claim){ FOREVER, rank, *range };
	return 0;
}

static int claim_edit(const struct edit *edit, u32 rank, struct claims *out)
{
	const struct host_value host = { rank, range_first4(&edit->entry) };

	if (!range_is_host4(&edit->entry))
		return vec_push(&out->ranges,
				(struct claim){ edit->deadline, rank,
						edit->entry });
	if (edit->deadline == FOREVER)
		return vec_push(&out->hosts, host);
	return vec_push(&out->timed_hosts,
			(struct timed_host){ edit->deadline, host });
}

static int claim_part(const struct view *view, const struct list *list,
		      const struct content_part *part, struct claims *out)
{
	const u32 loaded = list_rank(view, list, loaded_level(list));
	int err = claim_entries(&part->loaded, loaded, out);

	vec_for_each(edit, &part->timed)
		err = err ?: claim_edit(edit, loaded, out);
	vec_for_each(edit, &part->added) {
		const enum level level =
			edit->flags & EDIT_FORCED ? LEVEL_FORCED : LEVEL_ADDED;

		if (!err)
			err = claim_edit(edit, list_rank(view, list, level),
					 out);
	}
	return err;
}

static int gather(const struct view *view, const bool *among,
		  const struct range *window, struct claims *out)
{
	struct content_part part __part = {};
	int err = 0;

	out->ranges.len = 0;
	out->hosts.len = 0;
	out->timed_hosts.len = 0;
	vec_for_each(item, &view->protection) {
		const u32 rank =
			rank_of(reason_level(item->reason), item->reason);

		if (!err && range_overlaps(&item->range, window))
			err = vec_push(&out->ranges,
				       (struct claim){ FOREVER, rank,
						       item->range });
	}
	vec_for_each(list, &view->lists) {
		if (among && !among[list - view->lists.at])
			continue;
		err = err ?: list_query(view, list, window, &part);
		err = err ?: claim_part(view, list, &part, out);
	}
	return err;
}

int claims_gather(const struct view *view, const struct range *window,
		  struct claims *out)
{
	int err;

	err = gather(view, NULL, window, out);
	err = err ?: vec_sort(&out->ranges);
	err = err ?: vec_sort(&out->timed_hosts);
	return err ?: vec_sort(&out->hosts);
}

/* By rank, and then the most specific first. */
static int compare_precedence(const void *left, const void *right)
{
	const struct claim *a = left, *b = right;
	const u128 size_a = a->range.last - a->range.first;
	const u128 size_b = b->range.last - b->range.first;

	if (a->rank != b->rank)
		return a->rank < b->rank ? -1 : 1;
	if (size_a != size_b)
		return size_a < size_b ? -1 : 1;
	return record_compare(a, b, sizeof(*a));
}

int claims_on_address(const struct view *view, struct shortlist *shortlist,
		      const struct range *address, struct claims *out)
{
	const bool *among = NULL;
	int err = shortlist ? shortlist_find(shortlist, view, address, &among) :
			      0;

	err = err ?: gather(view, among, address, out);
	vec_for_each(host, &out->hosts)
		if (!err)
			err = vec_push(&out->ranges,
				       (struct claim){ FOREVER, host->value,
						       *address });
	vec_for_each(timed, &out->timed_hosts)
		if (!err)
			err = vec_push(&out->ranges,
				       (struct claim){ timed->deadline,
						       timed->host.value,
						       *address });
	out->hosts.len = 0;
	out->timed_hosts.len = 0;
	if (out->ranges.len > 1)
		qsort(out->ranges.at, out->ranges.len, sizeof(*out->ranges.at),
		      compare_precedence);
	return err;
}

const struct claim *claims_blocker(const struct view *view,
				   const struct claims *claims)
{
	vec_for_each(claim, &claims->ranges) {
		if (rank_rule(view, claim->rank) & RULE_DROP)
			return claim;
		if (!rank_is_scoped(view, claim->rank))
			break;
	}
	return NULL;
}
