/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * A table while it is written: either a new one on the heap, or a live one that
 * readers are in.
 */
#ifndef BLOOMCTL_DATAPATH_IMAGE_H
#define BLOOMCTL_DATAPATH_IMAGE_H

#include "base/vec.h"
#include "bpf/table.h"

/* A store into a word that readers can reach, held back until the commit. */
struct staged {
	u32 word;
	u32 value;
	u32 deadline; /* the next word, stored with it, of a timed host */
};

struct stage VEC_OF(struct staged);

struct image {
	struct VEC_OF(union table_cell) cells;
	struct VEC_OF(__u64) hosts; /* the two hashes */
	bool mapped; /* it cannot grow */
	struct stage trie_stores;
	struct stage host_stores; /* these count 4-byte words in @hosts */
	struct VEC_OF(u32) crowd_clears; /* slots to empty */
};

/* A mapped image is full, and must be built anew. No message is set. */
#define IMAGE_FULL (-EXFULL)

/* Returns the index of the first of @count zeroed cells, which may all move. */
int image_allocate(struct image *image, size_t count);
/* The same for the words of the hashes, in a new table. */
int image_allocate_hosts(struct image *image, size_t count);
/* Maps the two BPF arrays of a table, and takes both for empty. */
int image_map(struct image *image, int cells_fd, size_t cells, int hosts_fd,
	      size_t words);
void image_free(struct image *image);

static inline u32 *image_word(const struct image *image, u32 word)
{
	return (u32 *)image->cells.at + word;
}

static inline u32 *image_host_word(const struct image *image, u32 word)
{
	return (u32 *)image->hosts.at + word;
}

static inline u16 *image_crowd_slot(const struct image *image, u32 slot)
{
	return (u16 *)image->hosts.at + slot;
}

static inline struct table_shape *image_shape(const struct image *image)
{
	return &image->cells.at[CELL_SHAPE].shape;
}

static inline struct table_settings *image_settings(const struct image *image)
{
	return &image->cells.at[CELL_SETTINGS].settings;
}

static inline u32 root_word(u32 family)
{
	return CELL_SHAPE * CELL_WORDS + family;
}

/* Makes the staged stores, in an order that shows no reader a wrong rule. */
void image_publish(struct image *image);

#endif
