// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* An edit with a deadline has a second key, in the order of time. */
#include <endian.h>

#include "store/edits.h"

#define NOT_YET 1

struct edit_prefix {
	u8 kind;
	u16 slot; /* big-endian, like the deadline */
} __attribute__((packed));

/* The second key is all of this, and the first starts at @edit. */
struct stored_key {
	u8 kind;
	u32 deadline;
	struct edit_prefix edit;
	u8 entry[ENTRY_KEY_MAX];
} __attribute__((packed));

struct stored_value {
	struct terms terms;
	char comment[COMMENT_MAX]; /* as long as it is, with no NUL */
} __attribute__((packed));

static MDB_val first_key(struct stored_key *stored, struct edits edits,
			 const struct entry_key *key)
{
	stored->edit.kind = key_in(edits.space, edits.kind == EDIT_ADDED ?
							KEY_ADDED :
							KEY_WITHDRAWN);
	stored->edit.slot = htobe16(edits.slot);
	memcpy(stored->entry, key->bytes, key->size);
	return val_of(&stored->edit, sizeof(stored->edit) + key->size);
}

static MDB_val second_key(struct stored_key *stored, struct edits edits,
			  const struct entry_key *key, u32 deadline)
{
	first_key(stored, edits, key);
	stored->kind = key_in(edits.space, KEY_TIMED);
	stored->deadline = htobe32(deadline);
	return val_of(stored, offsetof(struct stored_key, entry) + key->size);
}

static bool is_timed(u32 deadline)
{
	return deadline && deadline != FOREVER;
}

static int fail_malformed(const struct txn *txn)
{
	return store_fail_damaged(txn->store, "an entry is malformed");
}

static bool unpack(MDB_val value, struct terms *terms, struct comment *comment)
{
	const size_t length = value.mv_size - sizeof(*terms);
	const struct stored_value *stored = value.mv_data;

	if (length > COMMENT_MAX)
		return false;
	*terms = stored->terms;
	if (comment) {
		memcpy(comment->text, stored->comment, length);
		comment->text[length] = '\0';
	}
	return true;
}

int edits_get(struct edits edits, const struct entry_key *key,
	      struct terms *terms, struct comment *comment)
{
	struct stored_key stored;
	MDB_val value;
	const int found =
		txn_get(edits.txn, first_key(&stored, edits, key), &value);

	return found > 0 && !unpack(value, terms, comment) ?
		       fail_malformed(edits.txn) :
		       found;
}

static int put_first(struct edits edits, const struct entry_key *key,
		     struct terms terms, const char *comment)
{
	const size_t length = strnlen(comment, COMMENT_MAX);
	struct stored_value value;
	struct stored_key stored;

	value.terms = terms;
	memcpy(value.comment, comment, length);
	return txn_put(edits.txn, first_key(&stored, edits, key),
		       val_of(&value, sizeof(terms) + length));
}

static int put_second(struct edits edits, const struct entry_key *key,
		      u32 deadline)
{
	struct stored_key stored;

	if (!is_timed(deadline))
		return 0;
	return txn_put(edits.txn, second_key(&stored, edits, key, deadline),
		       val_of("", 0));
}

static int delete_second(struct edits edits, const struct entry_key *key,
			 u32 deadline)
{
	struct stored_key stored;
	int found;

	if (!is_timed(deadline))
		return 0;
	found = txn_delete(edits.txn,
			   second_key(&stored, edits, key, deadline));
	return MIN(found, 0);
}

int edits_insert(struct edits edits, const struct entry_key *key,
		 struct terms terms, const char *comment)
{
	return put_first(edits, key, terms, comment) ?:
		       put_second(edits, key, terms.deadline);
}

int edits_delete(struct edits edits, const struct entry_key *key,
		 struct terms terms)
{
	struct stored_key stored;
	const int found = txn_delete(edits.txn, first_key(&stored, edits, key));

	return found < 0 ? found : delete_second(edits, key, terms.deadline);
}

struct scan {
	const struct txn *txn;
	edit_fn fn;
	void *context;
};

static int visit_edit(void *context, MDB_val key, MDB_val value)
{
	const size_t size = key.mv_size - sizeof(struct edit_prefix);
	const struct scan *scan = context;
	struct terms terms;

	if (size > ENTRY_KEY_MAX || !unpack(value, &terms, NULL))
		return fail_malformed(scan->txn);
	return scan->fn(scan->context,
			(const u8 *)key.mv_data + sizeof(struct edit_prefix),
			size, terms);
}

int edits_scan(struct edits edits, const struct entry_key *start, size_t shared,
	       edit_fn fn, void *context)
{
	struct scan scan = { edits.txn, fn, context };
	struct stored_key stored;

	return txn_scan(edits.txn, first_key(&stored, edits, start),
			sizeof(stored.edit) + shared, visit_edit, &scan);
}

static int collect(void *out, const u8 *key, size_t size, struct terms terms)
{
	return key_list_push(out, key, size, terms.deadline);
}

int edits_list(struct edits edits, struct key_list *out)
{
	return edits_scan(edits, &(struct entry_key){}, 0, collect, out);
}

/* In the order of the database, a change finds its pages still in the cache. */
static int change_seconds(struct edits edits, struct key_list *keys,
			  typeof(put_second) *change)
{
	int err = key_list_sort_by_number(keys);
	struct entry_key key;
	u32 deadline;

	for (size_t at = 0; !err && key_list_next(keys, &at, &key, &deadline);)
		err = change(edits, &key, deadline);
	return err;
}

int edits_clear(struct edits edits)
{
	struct key_list all __vec = {};
	struct stored_key stored;
	int err = edits_list(edits, &all);

	if (!err)
		err = txn_delete_prefix(edits.txn,
					first_key(&stored, edits,
						  &(struct entry_key){}));
	return err ?: change_seconds(edits, &all, delete_second);
}

int edits_replace(struct edits edits, struct key_list *keys, u64 *count)
{
	int err = edits_clear(edits) ?: key_list_sort(keys);
	struct terms terms = {};
	struct entry_key key;

	*count = 0;
	for (size_t at = 0;
	     !err && key_list_next(keys, &at, &key, &terms.deadline); ++*count)
		err = put_first(edits, &key, terms, "");
	return err ?: change_seconds(edits, keys, put_second);
}

struct due_scan {
	const struct txn *txn;
	u32 now;
	struct key_list *out;
};

static int visit_due(void *context, MDB_val key, MDB_val value)
{
	const size_t size = key.mv_size - offsetof(struct stored_key, entry);
	const struct stored_key *stored = key.mv_data;
	const struct due_scan *scan = context;
	bool added;

	if (size > ENTRY_KEY_MAX || value.mv_size)
		return fail_malformed(scan->txn);
	if (be32toh(stored->deadline) > scan->now)
		return NOT_YET;
	added = key_in(SPACE_SENDER, stored->edit.kind) ==
		key_in(SPACE_SENDER, KEY_ADDED);
	return key_list_push(scan->out, stored->entry, size,
			     due_number(be16toh(stored->edit.slot),
					added ? EDIT_ADDED : EDIT_WITHDRAWN));
}

int edits_due(const struct txn *txn, enum list_space space, u32 now,
	      struct key_list *out)
{
	struct due_scan scan = { txn, now, out };
	const u8 kind = key_in(space, KEY_TIMED);
	const int result = txn_scan(txn, val_of(&kind, 1), 1, visit_due, &scan);

	return MIN(result, 0);
}
