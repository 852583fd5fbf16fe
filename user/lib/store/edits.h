/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the database says of single entries, beside the file of loaded ones. */
#ifndef BLOOMCTL_STORE_EDITS_H
#define BLOOMCTL_STORE_EDITS_H

#include "bpf/rule.h"
#include "store/key_list.h"
#include "store/store.h"

#define COMMENT_MAX 255

enum edit_kind {
	EDIT_ADDED, /* the entry holds until the deadline */
	EDIT_WITHDRAWN, /* a loaded entry holds only until the deadline, which may be 0 */
	NR_EDIT_KINDS,
};

enum {
	EDIT_FORCED = 1 << 0, /* even protection does not spare it */
	EDIT_IN_FILE = 1 << 1, /* an added entry is a loaded one too */
};

struct terms {
	u32 deadline;
	u32 flags;
};

struct comment {
	char text[COMMENT_MAX + 1];
};

/* One kind of edit to the list in one slot. */
struct edits {
	const struct txn *txn;
	enum list_space space;
	enum edit_kind kind;
	u32 slot;
};

/* Returns 1 if there is one. @comment may be NULL. */
int edits_get(struct edits edits, const struct entry_key *key,
	      struct terms *terms, struct comment *comment);
/* There must be none for that entry yet. */
int edits_insert(struct edits edits, const struct entry_key *key,
		 struct terms terms, const char *comment);
/* @terms must be as they are stored. */
int edits_delete(struct edits edits, const struct entry_key *key,
		 struct terms terms);
int edits_clear(struct edits edits);
/*
 * Makes @keys all the edits there are, each with the latest of its numbers for a
 * deadline, and sets @count. It reorders @keys.
 */
int edits_replace(struct edits edits, struct key_list *keys, u64 *count);

/* Visits the edits from @start on, while they share @shared bytes with it and @fn returns 0. */
typedef int (*edit_fn)(void *context, const u8 *key, size_t size,
		       struct terms terms);
int edits_scan(struct edits edits, const struct entry_key *start, size_t shared,
	       edit_fn fn, void *context);

/* Appends the keys of all edits, each with its deadline. */
int edits_list(struct edits edits, struct key_list *out);
/* Appends those of all lists with a deadline from 1 up to @now, each with its due_number(). */
int edits_due(const struct txn *txn, enum list_space space, u32 now,
	      struct key_list *out);

static inline u32 due_number(u32 slot, enum edit_kind kind)
{
	return slot * NR_EDIT_KINDS + kind;
}

#endif
