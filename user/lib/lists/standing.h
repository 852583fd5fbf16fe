/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * All that a list of either kind says of one entry, and the counts that follow
 * from changing that.
 */
#ifndef BLOOMCTL_LISTS_STANDING_H
#define BLOOMCTL_LISTS_STANDING_H

#include "bloomctl.h"
#include "store/view.h"

struct standing {
	bool in_file;
	bool has[NR_EDIT_KINDS];
	struct terms terms[NR_EDIT_KINDS];
	struct comment comment;
};

static inline struct edits list_edits(const struct view *view,
				      const struct list *list,
				      enum edit_kind kind)
{
	return (struct edits){ &view->txn, view->space, kind,
			       list->record.slot };
}

/* Edits tell whether their entry is in the file, so @in_file matters only without. */
int standing_read(const struct view *view, const struct list *list,
		  const struct entry_key *key, bool in_file,
		  struct standing *out);
/* Writes what differs, and counts it in the list's record. Returns 1 if any does. */
int standing_write(const struct view *view, struct list *list,
		   const struct entry_key *key, const struct standing *before,
		   const struct standing *after);

/* Until when the entry is in the list; 0 if it is not. */
u32 standing_deadline(const struct standing *standing);
/* Fills in all of @entry but its text. It points into @standing. */
void standing_describe(const struct view *view, const struct standing *standing,
		       struct bloomctl_entry *entry);

/* Returns 1 if the entry is in the list's file. */
typedef int (*in_file_fn)(void *context, const struct entry_key *key);
/*
 * For a list that has just got a new file: forgets what was withdrawn from the
 * old one, gives the @timed keys their deadlines, and counts anew.
 */
int list_restart(const struct view *view, struct list *list,
		 struct key_list *timed, in_file_fn in_file, void *context);

/*
 * Takes the entries that have expired out of the lists' counts and, if the view
 * is for writing, out of the store. The kernel's table needs no telling.
 */
int view_expire(struct view *view, bool write);

#endif
