/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* One copy of the programs, around one table: loaded for each hook as it is needed. */
#ifndef BLOOMCTL_DATAPATH_LOADER_H
#define BLOOMCTL_DATAPATH_LOADER_H

#include "bpf/plan.h"
#include "datapath/links.h"
#include "datapath/table.h"

struct loader {
	const struct table *table; /* NULL for an empty one */
	const struct program
		*previous; /* hands on what it has counted and learnt */
	struct plan plan;
	u32 devices;
	bool use_module;
	bool records_flows;
	bool counts_anew;

	struct program programs[NR_HOOKS];
	const struct program
		*first; /* a filter, which has all the maps; or NULL */
};

/* Names the programs that are built into this library. */
u64 loader_build(void);
int loader_get(struct loader *loader, enum hook hook,
	       const struct program **program);
void loader_close(struct loader *loader);

#endif
