// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "store/records.h"
#include "base/checksum.h"

/* As mdb_stat(1) reads it: each value is a count, and that many page numbers. */
#define FREE_DBI 0
#define FIRST_DATA_PAGE 2
/* A write takes the oldest first, and a slow reader can leave any number. */
#define FREE_RECORDS_CHECKED 16

/* The version has none, so that every release can read that of every other. */
static size_t sum_size(MDB_val key)
{
	return key.mv_size == 1 && *(const u8 *)key.mv_data == KEY_VERSION ?
		       0 :
		       sizeof(u32);
}

static u32 sum_of(MDB_val key, MDB_val value)
{
	return checksum(value.mv_data, value.mv_size,
			checksum(key.mv_data, key.mv_size, 0));
}

/* Takes the sum off @value. It reads every byte, so the caller safely can. */
static int verify(MDB_val key, MDB_val *value)
{
	const size_t size = sum_size(key);
	u32 sum;

	if (!key.mv_size || value->mv_size < size)
		return RECORD_BAD_SUM;
	value->mv_size -= size;
	sum = sum_of(key, *value);
	return memcmp((u8 *)value->mv_data + value->mv_size, &sum, size) != 0 ?
		       RECORD_BAD_SUM :
		       0;
}

/* On a page that claims to hold only keys, LMDB succeeds and sets no value. */
static MDB_val *emptied(MDB_val *value)
{
	*value = (MDB_val){ 0, "" };
	return value;
}

static int get(const struct txn *txn, MDB_val key, MDB_val *value)
{
	return mdb_get(txn->mdb, txn->dbi, &key, emptied(value)) ?:
		       verify(key, value);
}

int record_get(const struct txn *txn, MDB_val key, MDB_val *value)
{
	return guarded(get(txn, key, value));
}

static int put(const struct txn *txn, MDB_val key, MDB_val value)
{
	MDB_val room = { value.mv_size + sum_size(key), NULL };
	const u32 sum = sum_of(key, value);
	const int status =
		mdb_put(txn->mdb, txn->dbi, &key, &room, MDB_RESERVE);

	if (status)
		return status;
	if (value.mv_size)
		memcpy(room.mv_data, value.mv_data, value.mv_size);
	memcpy((u8 *)room.mv_data + value.mv_size, &sum, sum_size(key));
	return 0;
}

int record_put(const struct txn *txn, MDB_val key, MDB_val value)
{
	return guarded(put(txn, key, value));
}

int record_delete(const struct txn *txn, MDB_val key)
{
	return guarded(mdb_del(txn->mdb, txn->dbi, &key, NULL));
}

static int move_and_verify(MDB_cursor *cursor, MDB_cursor_op move, MDB_val *key,
			   MDB_val *value)
{
	return mdb_cursor_get(cursor, key, emptied(value), move) ?:
		       verify(*key, value);
}

int record_move(MDB_cursor *cursor, MDB_cursor_op move, MDB_val *key,
		MDB_val *value)
{
	return guarded(move_and_verify(cursor, move, key, value));
}

int record_delete_here(MDB_cursor *cursor)
{
	return guarded(mdb_cursor_del(cursor, 0));
}

static int check_pages(MDB_val value, size_t last_page)
{
	const u8 *numbers = value.mv_data;
	size_t count, page;

	if (value.mv_size < sizeof(count))
		return GUARD_FAULTED;
	memcpy(&count, numbers, sizeof(count));
	if (count >= value.mv_size / sizeof(page))
		return GUARD_FAULTED;
	for (; count; count--) {
		memcpy(&page, numbers + count * sizeof(page), sizeof(page));
		if (page < FIRST_DATA_PAGE || page > last_page)
			return GUARD_FAULTED;
	}
	return 0;
}

static int check_free(MDB_env *env, MDB_txn **txn, MDB_cursor **cursor)
{
	int status = mdb_txn_begin(env, NULL, MDB_RDONLY, txn);
	MDB_envinfo info = {};
	MDB_val key, value;

	status = status ?: mdb_env_info(env, &info);
	status = status ?: mdb_cursor_open(*txn, FREE_DBI, cursor);
	for (int i = 0; i < FREE_RECORDS_CHECKED && !status; i++) {
		status = mdb_cursor_get(*cursor, &key, emptied(&value),
					MDB_NEXT);
		status = status ?: check_pages(value, info.me_last_pgno);
	}
	return status == MDB_NOTFOUND ? 0 : status;
}

int records_check_free(MDB_env *env)
{
	MDB_cursor *cursor = NULL;
	MDB_txn *txn = NULL;
	const int status = guarded(check_free(env, &txn, &cursor));

	mdb_cursor_close(cursor);
	mdb_txn_abort(txn);
	return status;
}
