/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Writing the per-CPU bitmap in front of the table. Bits are only ever set:
 * one that outlives its entries costs a look-up, until the next rebuild.
 */
#ifndef BLOOMCTL_DATAPATH_SCREEN_H
#define BLOOMCTL_DATAPATH_SCREEN_H

#include "bpf/screen.h"
#include "lists/verdicts.h"

struct screen {
	struct screen_page pages[NR_FAMILIES];
};

/* Each sets the bits of every region where it finds a rule. */
void screen_mark_hosts(struct screen *screen, const struct host_values *hosts);
void screen_mark_trie(struct screen *screen, u32 family,
		      const struct steps *steps);
/* Sets those bits in the map, on every CPU. */
int screen_upload(const struct screen *screen, int map_fd);

#endif
