/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A table in two BPF maps: compiled from the store, then changed in place. */
#ifndef BLOOMCTL_DATAPATH_TABLE_H
#define BLOOMCTL_DATAPATH_TABLE_H

#include "datapath/image.h"
#include "datapath/program.h"
#include "datapath/screen.h"

/* Past this many changed ranges, compiling anew is the quicker way. */
#define TABLE_STAGE_MAX 1024

struct table {
	int fd;
	int hosts_fd;
	struct image image; /* mapped */
	struct screen screen; /* what has been compiled or staged needs */
};

#define TABLE_INIT { .fd = -1, .hosts_fd = -1 }

int table_compile(const struct view *view, struct table *table);
/* Maps the table of a live program. */
int table_open(const struct program *live, struct table *table);
void table_close(struct table *table);

/*
 * Prepares what @view says about the @changed ranges, in a way that readers do
 * not see until table_publish(). Returns IMAGE_FULL if it has no room.
 */
int table_stage(struct table *table, const struct view *view,
		const struct ranges *changed);
void table_publish(struct table *table, u64 generation);

static inline struct table_identity *table_identity(const struct table *table)
{
	return &table->image.cells.at[CELL_IDENTITY].identity;
}

#endif
