/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Precedence, in one place. Every entry and every protected range is a claim
 * on its addresses, with a rank, and the lowest rank that holds decides.
 */
#ifndef BLOOMCTL_LISTS_CLAIMS_H
#define BLOOMCTL_LISTS_CLAIMS_H

#include "bpf/table.h"
#include "lists/shortlist.h"

enum level {
	LEVEL_ALLOWED,
	LEVEL_FORCED,
	LEVEL_GUARDED, /* this host, its gateways and its admins */
	LEVEL_RESOLVER, /* holds only for its DNS replies */
	LEVEL_ADDED, /* also what is loaded under --keep-private */
	LEVEL_PRIVATE,
	LEVEL_LOADED,
	LEVEL_NONE,
};

/* Within a level, lists rank by name. @index is a list's, or else a reason. */
static inline u32 rank_of(enum level level, size_t index)
{
	return level << 16 | index;
}

static inline enum level rank_level(u32 rank)
{
	return rank >> 16;
}

static inline u32 rank_index(u32 rank)
{
	return rank & UINT16_MAX;
}

#define RANK_NONE rank_of(LEVEL_NONE, 0)

struct claim {
	u32 deadline;
	u32 rank;
	struct range range;
};

/* An IPv4 host with a rank or, once decided, with a rule. */
struct host_value {
	u32 value;
	u32 address;
};

struct timed_host {
	u32 deadline;
	struct host_value host;
};

struct range_claims VEC_OF(struct claim);
struct host_values VEC_OF(struct host_value);

struct claims {
	struct range_claims ranges;
	struct host_values hosts;
	struct VEC_OF(struct timed_host) timed_hosts;
};

void claims_free(struct claims *claims);
#define __claims __cleanup(claims_free)

/* Replaces @out by the claims that overlap @window, in address order. */
int claims_gather(const struct view *view, const struct range *window,
		  struct claims *out);
/*
 * The same on one address, all in @out->ranges, in order of precedence. A long
 * run of calls on one view is faster with a @shortlist, which may be NULL.
 */
int claims_on_address(const struct view *view, struct shortlist *shortlist,
		      const struct range *address, struct claims *out);

/* The first of those that drops some packets, unless one before it passes all. */
const struct claim *claims_blocker(const struct view *view,
				   const struct claims *claims);

enum level reason_level(enum reason reason);
enum level loaded_level(const struct list *list);

/* NULL if the rank is not that of a list. */
static inline const struct list *rank_list(const struct view *view, u32 rank)
{
	const u32 of_lists = 1 << LEVEL_ALLOWED | 1 << LEVEL_FORCED |
			     1 << LEVEL_ADDED | 1 << LEVEL_LOADED;

	return of_lists >> rank_level(rank) & 1 ?
		       &view->lists.at[rank_index(rank)] :
		       NULL;
}

/* Whether it holds for only some packets. */
static inline bool rank_is_scoped(const struct view *view, u32 rank)
{
	const struct list *list = rank_list(view, rank);

	return list ? scope_is_narrow(&list->record.scope) :
		      rank_level(rank) == LEVEL_RESOLVER;
}

u32 list_rule(const struct list *list);
u32 rank_rule(const struct view *view, u32 rank);

#endif
