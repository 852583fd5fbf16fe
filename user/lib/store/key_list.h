/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The keys of entries, alone and by the million. */
#ifndef BLOOMCTL_STORE_KEY_LIST_H
#define BLOOMCTL_STORE_KEY_LIST_H

#include "base/vec.h"

#define ENTRY_KEY_MAX 480

/* An entry of any kind of list, as bytes that only that kind can read. */
struct entry_key {
	u32 size;
	u8 bytes[ENTRY_KEY_MAX];
};

/* Many keys, each with a number, packed. */
struct key_list VEC_OF(u8);

int key_list_push(struct key_list *keys, const void *bytes, u32 size,
		  u32 number);
/* Start with @at 0. Returns false at the end. */
bool key_list_next(const struct key_list *keys, size_t *at,
		   struct entry_key *key, u32 *number);

/* By their bytes. Of equal keys, only that with the highest number stays. */
int key_list_sort(struct key_list *keys);
/* Those with one number stay in their order. */
int key_list_sort_by_number(struct key_list *keys);

#endif
