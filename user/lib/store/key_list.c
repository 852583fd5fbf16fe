// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/range.h"
#include "base/sort.h"
#include "store/key_list.h"

struct packed_key {
	u32 size;
	u32 number;
	u8 bytes[];
} __attribute__((packed));

/* Where a key is, below as much of its order as a record can hold. */
struct place {
	u64 at;
	u128 head;
};

struct places VEC_OF(struct place);

static const struct packed_key *key_at(const struct key_list *keys, size_t at)
{
	return (const struct packed_key *)(keys->at + at);
}

static size_t packed_size(const struct packed_key *key)
{
	return sizeof(*key) + key->size;
}

int key_list_push(struct key_list *keys, const void *bytes, u32 size,
		  u32 number)
{
	const struct packed_key header = { size, number };
	const int err = vec_append(keys, &header, sizeof(header));

	return err ?: vec_append(keys, bytes, size);
}

bool key_list_next(const struct key_list *keys, size_t *at,
		   struct entry_key *key, u32 *number)
{
	const struct packed_key *packed;

	if (*at == keys->len)
		return false;
	packed = key_at(keys, *at);
	memcpy(key->bytes, packed->bytes, packed->size);
	key->size = packed->size;
	*number = packed->number;
	*at += packed_size(packed);
	return true;
}

static u128 first_bytes(const struct packed_key *key)
{
	u128 bytes = 0;

	memcpy(&bytes, key->bytes, MIN(key->size, sizeof(bytes)));
	return swap_bytes(bytes);
}

static u128 its_number(const struct packed_key *key)
{
	return (u128)key->number << 96;
}

static int sort_places(const struct key_list *keys,
		       u128 (*head_of)(const struct packed_key *),
		       struct places *out)
{
	int err = 0;

	for (size_t at = 0; !err && at < keys->len;
	     at += packed_size(key_at(keys, at)))
		err = vec_push(out,
			       (struct place){ at, head_of(key_at(keys, at)) });
	return err ?: vec_sort(out);
}

static int rearrange(struct key_list *keys, const struct places *places)
{
	struct key_list before __vec = *keys;
	int err;

	*keys = (struct key_list){};
	err = vec_reserve(keys, before.len);
	vec_for_each(place, places) {
		const struct packed_key *key = key_at(&before, place->at);

		err = err ?: vec_append(keys, key, packed_size(key));
	}
	return err;
}

static int compare_keys(const void *left, const void *right, void *keys)
{
	const struct place *first = left, *second = right;
	const struct packed_key *a = key_at(keys, first->at);
	const struct packed_key *b = key_at(keys, second->at);

	return memcmp(a->bytes, b->bytes, MIN(a->size, b->size)) ?:
		       (int)a->size - (int)b->size;
}

/* Of @count places with one head, appends to @out one for each key, in order. */
static void settle_ties(struct key_list *keys, struct place *tied, size_t count,
			struct places *out)
{
	qsort_r(tied, count, sizeof(*tied), compare_keys, keys);
	out->at[out->len++] = *tied;
	for (const struct place *next = tied + 1; next < tied + count; next++) {
		struct place *last = &out->at[out->len - 1];

		if (compare_keys(last, next, keys))
			out->at[out->len++] = *next;
		else if (key_at(keys, next->at)->number >
			 key_at(keys, last->at)->number)
			*last = *next;
	}
}

int key_list_sort(struct key_list *keys)
{
	struct places places __vec = {};
	const int err = sort_places(keys, first_bytes, &places);
	const size_t count = places.len;

	if (err)
		return err;
	places.len = 0;
	for (size_t start = 0, end = 0; start < count; start = end) {
		while (end < count &&
		       places.at[end].head == places.at[start].head)
			end++;
		settle_ties(keys, &places.at[start], end - start, &places);
	}
	return rearrange(keys, &places);
}

int key_list_sort_by_number(struct key_list *keys)
{
	struct places places __vec = {};

	return sort_places(keys, its_number, &places) ?:
							rearrange(keys, &places);
}
