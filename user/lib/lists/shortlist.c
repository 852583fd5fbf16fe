// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/checksum.h"
#include "base/sort.h"
#include "lists/content.h"
#include "lists/shortlist.h"

/* In searches of a list's file, which cost about as much as indexing an entry. */
#define DATABASE_COST 8
#define INDEX_COST 8
#define QUERIES_MIN 256

static u32 prefix_hash(const struct range *range, u32 bytes)
{
	const u128 prefix = range->first & ~low_bits(128 - 8 * bytes);

	return checksum(&prefix, sizeof(prefix),
			bytes * NR_FAMILIES + range->family);
}

/* Under the whole bytes that all its addresses share. */
static int mention(struct shortlist *shortlist, u32 list,
		   const struct range *entry)
{
	const u32 bytes = leading_zeros(entry->first ^ entry->last) / 8;
	const struct mention next = { list, prefix_hash(entry, bytes) };
	const size_t count = shortlist->mentions.len;

	shortlist->lengths[entry->family] |= 1U << bytes;
	if (count && !record_compare(&shortlist->mentions.at[count - 1], &next,
				     sizeof(next)))
		return 0;
	return vec_push(&shortlist->mentions, next);
}

static int mention_all(struct shortlist *shortlist, const struct view *view,
		       u32 list, u32 family)
{
	const struct range everything = range_everything(family);
	struct entries entries __entries = {};
	int err = list_query_all(view, &view->lists.at[list], &everything,
				 &entries);

	vec_for_each(host, &entries.hosts) {
		const struct range entry = range_host4(*host);

		err = err ?: mention(shortlist, list, &entry);
	}
	vec_for_each(entry, &entries.ranges)
		err = err ?: mention(shortlist, list, entry);
	return err;
}

static int build(struct shortlist *shortlist, const struct view *view)
{
	int err = 0;

	shortlist->mentions.len = 0;
	for (u32 list = 0; list < view->lists.len; list++)
		for (u32 family = 0; family < NR_FAMILIES; family++)
			err = err ?: mention_all(shortlist, view, list, family);
	err = err ?: vec_sort(&shortlist->mentions);
	shortlist->built = !err;
	return err;
}

static bool has_paid(const struct view *view, u64 queries)
{
	u64 entries = 0, cost = 0;

	if (queries % QUERIES_MIN)
		return false;
	vec_for_each(list, &view->lists) {
		const u64 weight = list_has_edits(list) ? DATABASE_COST : 1;

		entries += weight * list->record.entries;
		cost += weight;
	}
	return cost >= INDEX_COST && queries * cost >= entries;
}

int shortlist_find(struct shortlist *shortlist, const struct view *view,
		   const struct range *address, const bool **lists)
{
	const struct mention *mentions = shortlist->mentions.at;

	*lists = NULL;
	if (!shortlist->built)
		return has_paid(view, ++shortlist->queries) ?
			       build(shortlist, view) :
			       0;
	memset(shortlist->lists, 0, view->lists.len * sizeof(bool));
	for (u32 left = shortlist->lengths[address->family]; left;
	     left &= left - 1) {
		const struct mention first = {
			0, prefix_hash(address, __builtin_ctz(left))
		};

		for (size_t i = vec_search(&shortlist->mentions, &first);
		     i < shortlist->mentions.len &&
		     mentions[i].hash == first.hash;
		     i++)
			shortlist->lists[mentions[i].list] = true;
	}
	*lists = shortlist->lists;
	return 0;
}

void shortlist_free(struct shortlist *shortlist)
{
	vec_free(&shortlist->mentions);
	*shortlist = (struct shortlist){};
}
