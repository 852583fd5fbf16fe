// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "lists/standing.h"

int standing_read(const struct view *view, const struct list *list,
		  const struct entry_key *key, bool in_file,
		  struct standing *out)
{
	*out->comment.text = '\0';
	for (int kind = 0; kind < NR_EDIT_KINDS; kind++) {
		int found = 0;

		out->terms[kind] = (struct terms){};
		if (list->record.edits[kind])
			found = edits_get(list_edits(view, list, kind), key,
					  &out->terms[kind],
					  kind == EDIT_ADDED ? &out->comment :
							       NULL);
		if (found < 0)
			return found;
		out->has[kind] = found;
	}
	out->in_file = in_file || out->has[EDIT_WITHDRAWN] ||
		       out->terms[EDIT_ADDED].flags & EDIT_IN_FILE;
	return 0;
}

u32 standing_deadline(const struct standing *standing)
{
	const u32 added = standing->has[EDIT_ADDED] ?
				  standing->terms[EDIT_ADDED].deadline :
				  0;
	const u32 loaded = standing->has[EDIT_WITHDRAWN] ?
				   standing->terms[EDIT_WITHDRAWN].deadline :
				   FOREVER;

	return standing->in_file ? MAX(added, loaded) : added;
}

void standing_describe(const struct view *view, const struct standing *standing,
		       struct bloomctl_entry *entry)
{
	const u32 deadline = standing_deadline(standing);

	if (deadline != FOREVER) {
		entry->deadline = deadline;
		entry->seconds = MAX((int64_t)deadline - deadline_after(0), 1);
	}
	if (*standing->comment.text &&
	    standing->terms[EDIT_ADDED].deadline > view->now)
		entry->comment = standing->comment.text;
}

static void recount(struct list *list, const struct standing *before,
		    const struct standing *after)
{
	list->record.entries +=
		!!standing_deadline(after) - !!standing_deadline(before);
	for (int kind = 0; kind < NR_EDIT_KINDS; kind++)
		list->record.edits[kind] +=
			after->has[kind] - before->has[kind];
}

static const char *comment_of(const struct standing *standing,
			      enum edit_kind kind)
{
	return kind == EDIT_ADDED ? standing->comment.text : "";
}

static bool differs(const struct standing *a, const struct standing *b,
		    enum edit_kind kind)
{
	if (!a->has[kind] || !b->has[kind])
		return a->has[kind] != b->has[kind];
	return memcmp(&a->terms[kind], &b->terms[kind],
		      sizeof(a->terms[kind])) != 0 ||
	       strcmp(comment_of(a, kind), comment_of(b, kind)) != 0;
}

int standing_write(const struct view *view, struct list *list,
		   const struct entry_key *key, const struct standing *before,
		   const struct standing *after)
{
	bool changed = false;
	int err = 0;

	for (int kind = 0; kind < NR_EDIT_KINDS && !err; kind++) {
		const struct edits edits = list_edits(view, list, kind);

		if (!differs(before, after, kind))
			continue;
		changed = true;
		if (before->has[kind])
			err = edits_delete(edits, key, before->terms[kind]);
		if (!err && after->has[kind])
			err = edits_insert(edits, key, after->terms[kind],
					   comment_of(after, kind));
	}
	recount(list, before, after);
	return err ?: changed;
}

static int restart_added(const struct view *view, struct list *list,
			 const struct entry_key *key, int in_file)
{
	struct standing before, after;
	const int err = in_file < 0 ?
				in_file :
				standing_read(view, list, key, false, &before);

	if (err)
		return err;
	after = before;
	after.terms[EDIT_ADDED].flags &= ~EDIT_IN_FILE;
	after.terms[EDIT_ADDED].flags |= in_file ? EDIT_IN_FILE : 0;
	list->record.entries += !in_file;
	return standing_write(view, list, key, &before, &after);
}

int list_restart(const struct view *view, struct list *list,
		 struct key_list *timed, in_file_fn in_file, void *context)
{
	struct key_list added __vec = {};
	struct entry_key key;
	u32 deadline;
	int result = edits_replace(list_edits(view, list, EDIT_WITHDRAWN),
				   timed, &list->record.edits[EDIT_WITHDRAWN]);

	list->record.entries = list->record.loaded;
	if (!result)
		result = edits_list(list_edits(view, list, EDIT_ADDED), &added);
	for (size_t at = 0;
	     result >= 0 && key_list_next(&added, &at, &key, &deadline);)
		result =
			restart_added(view, list, &key, in_file(context, &key));
	return MIN(result, 0);
}

static bool is_due(const struct view *view, const struct standing *standing,
		   enum edit_kind kind)
{
	const u32 deadline = standing->terms[kind].deadline;

	return standing->has[kind] && deadline && deadline <= view->now;
}

static int expire(const struct view *view, struct list *list,
		  enum edit_kind kind, const struct entry_key *key, bool write)
{
	struct standing before, after;
	int result;

	/* With no file to differ from, there is nothing to look up. */
	if (!write && !list->record.loaded) {
		list->record.entries--;
		list->record.edits[EDIT_ADDED]--;
		return 0;
	}
	result = standing_read(view, list, key, false, &before);
	/* One that is due twice must count once, and a reader cannot strike it out. */
	if (result || (kind != EDIT_ADDED && is_due(view, &before, EDIT_ADDED)))
		return result;
	after = before;
	after.has[EDIT_ADDED] &= !is_due(view, &before, EDIT_ADDED);
	if (is_due(view, &before, EDIT_WITHDRAWN))
		after.terms[EDIT_WITHDRAWN].deadline = 0;
	if (write)
		result = standing_write(view, list, key, &before, &after);
	else
		recount(list, &before, &after);
	return MIN(result, 0);
}

int view_expire(struct view *view, bool write)
{
	struct list *by_slot[RULE_SLOTS] = {};
	bool changed[RULE_SLOTS] = {};
	struct key_list due __vec = {};
	int err = edits_due(&view->txn, view->space, view->now, &due);
	struct entry_key key;
	u32 number;

	vec_for_each(list, &view->lists)
		by_slot[list->record.slot] = list;
	for (size_t at = 0; !err && key_list_next(&due, &at, &key, &number);) {
		const u32 slot = number / NR_EDIT_KINDS;

		if (slot >= RULE_SLOTS || !by_slot[slot])
			return store_fail_damaged(
				view->txn.store,
				"a deadline belongs to no list");
		err = expire(view, by_slot[slot], number % NR_EDIT_KINDS, &key,
			     write);
		changed[slot] = write;
	}
	vec_for_each(list, &view->lists)
		if (!err && changed[list->record.slot])
			err = view_save_list(view, list);
	return err;
}
