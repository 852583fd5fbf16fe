// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* ip check and dump. They read the store alone, and take no lock. */
#include "base/error.h"
#include "base/hooks.h"
#include "handle.h"
#include "input/entry.h"
#include "lists/claims.h"
#include "lists/content.h"
#include "lists/standing.h"

/* What a match points to. */
struct match_texts {
	char range[RANGE_TEXT_MAX];
	struct standing standing;
	struct bloomctl_list list;
	struct list_texts list_texts;
};

struct check {
	struct view view;
	int (*fn)(void *context, const struct bloomctl_answer *answer);
	void *context;
	struct shortlist shortlist;

	/* Kept from one query to the next, for their memory. */
	struct claims claims;
	struct VEC_OF(struct bloomctl_match) matches;
	struct VEC_OF(struct match_texts) texts;
};

/* @out points into @text and @standing. */
static int describe_entry(const struct view *view, const struct list *list,
			  const struct range *range, char text[RANGE_TEXT_MAX],
			  struct standing *standing, struct bloomctl_entry *out)
{
	struct entry_key key;
	int err;

	*out = (struct bloomctl_entry){ .text = range_format(range, text) };
	if (!list || !list_has_edits(list))
		return 0;
	key_of_range(range, &key);
	err = standing_read(view, list, &key, false, standing);
	/* With no edit, it can only be a loaded one that lasts. */
	if (!err &&
	    (standing->has[EDIT_ADDED] || standing->has[EDIT_WITHDRAWN]))
		standing_describe(view, standing, out);
	return err;
}

static int add_match(struct check *check, const struct claim *claim)
{
	struct match_texts *texts = &check->texts.at[check->matches.len];
	const struct list *list = rank_list(&check->view, claim->rank);
	struct bloomctl_match match = {
		.allow = !(rank_rule(&check->view, claim->rank) & RULE_DROP)
	};
	const int err = describe_entry(&check->view, list, &claim->range,
				       texts->range, &texts->standing,
				       &match.entry);

	if (list) {
		texts->list = list_describe(list, &texts->list_texts);
		match.list = &texts->list;
	} else {
		match.reason = reason_name(rank_index(claim->rank));
	}
	return err ?: vec_push(&check->matches, match);
}

/* An entry that is both loaded and added makes two claims. */
static bool is_repeat(const struct check *check, const struct claim *claim)
{
	const struct list *list = rank_list(&check->view, claim->rank);

	for (const struct claim *earlier = check->claims.ranges.at;
	     list && earlier < claim; earlier++)
		if (rank_list(&check->view, earlier->rank) == list &&
		    earlier->range.first == claim->range.first &&
		    earlier->range.last == claim->range.last)
			return true;
	return false;
}

static int list_matches(struct check *check, bool blocked)
{
	int err = vec_reserve(&check->texts, check->claims.ranges.len);

	check->matches.len = 0;
	vec_for_each(claim, &check->claims.ranges)
		if (!err && !is_repeat(check, claim) &&
		    (blocked || rank_level(claim->rank) != LEVEL_RESOLVER))
			err = add_match(check, claim);
	return err;
}

static int check_line(void *context, const struct line *line)
{
	struct check *check = context;
	char query[RANGE_TEXT_MAX];
	struct range address;
	const enum entry_status status = entry_parse(line, &address);
	bool blocked;
	int err;

	if (status == ENTRY_NONE && line->source)
		return 0;
	if (status != ENTRY_FOUND)
		return entry_fail(line, status);
	range_format(&address, query);
	if (!range_is_host(&address))
		return fail(
			EINVAL,
			"%s is more than one address; check them one at a time",
			query);
	err = claims_on_address(&check->view, &check->shortlist, &address,
				&check->claims);
	blocked = claims_blocker(&check->view, &check->claims);
	err = err ?: list_matches(check, blocked);
	if (err)
		return err;
	return check->fn(check->context,
			 &(struct bloomctl_answer){ query, blocked,
						    check->matches.at,
						    check->matches.len });
}

int bloomctl_ip_check(struct bloomctl *bc, struct bloomctl_args addresses,
		      int (*fn)(void *, const struct bloomctl_answer *),
		      void *context)
{
	struct check check = { .fn = fn, .context = context };
	int err;

	err = view_open_mapped(&bc->store, NULL, &check.view);
	vec_for_each(device, &check.view.devices)
		if (*device->record.filter)
			notice(&bc->hooks,
			       "this covers the lists only: %s also drops by filter '%s'; see 'bloomctl filter check'",
			       device->name, device->record.filter);
	err = err ?: lines_of_args(addresses, check_line, &check);
	view_close(&check.view);
	claims_free(&check.claims);
	shortlist_free(&check.shortlist);
	vec_free(&check.matches);
	vec_free(&check.texts);
	return err;
}

static int dump_entries(const struct view *view, const struct list *list,
			const struct entries *entries,
			int (*fn)(void *, const struct bloomctl_entry *),
			void *context)
{
	const struct ranges *ranges = &entries->ranges;
	const struct hosts *hosts = &entries->hosts;
	size_t host = 0, range = 0;
	struct bloomctl_entry described;
	char text[RANGE_TEXT_MAX];
	struct standing standing;
	int err = 0;

	while (!err && host + range < entries_count(entries)) {
		const bool host_next =
			range == ranges->len ||
			(host < hosts->len &&
			 hosts->at[host] <= range_first4(&ranges->at[range]));
		const struct range entry =
			host_next ? range_host4(hosts->at[host++]) :
				    ranges->at[range++];

		err = describe_entry(view, list, &entry, text, &standing,
				     &described);
		err = err ?: fn(context, &described);
	}
	return err;
}

int bloomctl_ip_dump(struct bloomctl *bc, const char *name,
		     int (*fn)(void *, const struct bloomctl_entry *),
		     void *context)
{
	struct entries entries __entries = {};
	struct view view __view = {};
	struct list *list;
	int err;

	err = view_open_mapped(&bc->store, name, &view);
	err = err ?: view_need_list(&view, name, &list);
	for (u32 family = 0; family < NR_FAMILIES && !err; family++) {
		const struct range everything = range_everything(family);

		err = list_query_all(&view, list, &everything, &entries);
		err = err ?: dump_entries(&view, list, &entries, fn, context);
	}
	return err;
}
