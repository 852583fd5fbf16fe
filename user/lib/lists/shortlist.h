/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Which lists may hold an address, so that a long run of queries need not
 * search them all. It can name too many, but never too few.
 */
#ifndef BLOOMCTL_LISTS_SHORTLIST_H
#define BLOOMCTL_LISTS_SHORTLIST_H

#include "bpf/rule.h"
#include "store/view.h"

/* A list has an entry under the prefix with this hash. */
struct mention {
	u32 list;
	u32 hash;
};

struct shortlist {
	struct VEC_OF(struct mention) mentions;
	u32 lengths[NR_FAMILIES]; /* a bit for each length of prefix, in bytes */
	u64 queries;
	bool built;
	bool lists[RULE_SLOTS];
};

/*
 * Points @lists at a flag for each list of @view, or sets it to NULL while too
 * few queries have come to pay for the index.
 */
int shortlist_find(struct shortlist *shortlist, const struct view *view,
		   const struct range *address, const bool **lists);
/* It can then serve another view. */
void shortlist_free(struct shortlist *shortlist);

#endif
