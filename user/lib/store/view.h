/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* One consistent picture of the store: its lists, devices and protection. */
#ifndef BLOOMCTL_STORE_VIEW_H
#define BLOOMCTL_STORE_VIEW_H

#include <net/if.h>

#include "bpf/rule.h"
#include "protect/protection.h"
#include "store/bulk.h"
#include "store/range_edits.h"
#include "store/scope.h"

#define LIST_NAME_MAX 63
#define FILTER_NAME_MAX 63
#define LISTS_MAX (RULE_SLOTS - SLOT_FIRST_LIST)

enum { LIST_ALLOW = 1 << 0, LIST_KEEP_PRIVATE = 1 << 1 };

struct list_record {
	u32 slot; /* names its rule, its counter and its edits */
	u32 flags;
	u64 bulk_id;
	u64 loaded; /* entries in that file; with 0 there is no file */
	u64 edits[NR_EDIT_KINDS];
	u64 entries; /* distinct, of either origin; see view_expire() */
	u64 weight[NR_FAMILIES]; /* at least what it covers; see width.h */
	struct counter baseline; /* what earlier lists left in the slot */
	struct scope scope;
	u32 shapes; /* the forms of entry that were added to a sender list */
};

struct list {
	char name[LIST_NAME_MAX + 1];
	struct list_record record;
	struct bulk bulk; /* mapped on first use */
};

static inline bool list_has_edits(const struct list *list)
{
	return list->record.edits[EDIT_ADDED] ||
	       list->record.edits[EDIT_WITHDRAWN];
}

enum { DEVICE_APPROXIMATE = 1 << 0, DEVICE_MONITOR = 1 << 1 };

struct device_record {
	u32 mode; /* as it was asked for */
	u32 used_mode;
	u32 flags;
	u32 trial; /* the deadline for dropping, or 0 */
	char filter[FILTER_NAME_MAX + 1]; /* in /dev/bloom; empty for none */
	char reason[256]; /* against a better mode */
};

struct device {
	char name[IFNAMSIZ];
	struct device_record record;
};

/* The network namespace that the devices were attached in. */
struct home {
	u64 boot;
	u64 cookie;
	u64 inode;
	u64 counters_id; /* a map that lives as long as any attachment */
};

struct state_record {
	u64 generation; /* goes up by one with each commit */
	struct home home;
	u64 counting_since; /* when that map was made */
};

/* Unlike the state, these go into a backup. */
struct settings {
	u32 learning_period; /* in seconds; 0 if sources are not learnt */
};

struct lists VEC_OF(struct list);
struct devices VEC_OF(struct device);

struct view {
	struct txn txn;
	enum list_space space; /* of @lists */
	u32 now; /* when it was opened, in seconds since 1970 */
	struct state_record state;
	struct settings settings;
	struct lists lists; /* in name order */
	struct devices devices;
	struct protection protection;
};

/* Rounded to a second, and rather late than early. What is past 2106 is for ever. */
u32 deadline_after(u64 seconds);

u32 seconds_now(void);

int view_open_in(enum list_space space, struct store *store, bool write,
		 struct view *view);

static inline int view_open(struct store *store, bool write, struct view *view)
{
	return view_open_in(SPACE_IP, store, write, view);
}

void view_close(struct view *view);
#define __view __cleanup(view_close)
/* Appends the lists and devices that the transaction has now, and reads its settings. */
int view_read_named(struct view *view);
/* For IP lists that is the next generation. The view can still be read afterwards. */
int view_commit(struct view *view);

struct list *view_find_list(const struct view *view, const char *name);
/* As above, but a list that is not there is an error. */
int view_need_list(const struct view *view, const char *name,
		   struct list **list);
/* In memory only, until view_save_list(). Moves the other lists. */
int view_create_list(struct view *view, const char *name, struct list **list);
int view_save_list(const struct view *view, const struct list *list);
int view_remove_list(struct view *view, struct list *list);

struct device *view_find_device(const struct view *view, const char *name);
int view_save_device(struct view *view, const char *name,
		     const struct device_record *record);
int view_remove_device(struct view *view, struct device *device);
/* Whether any device is to drop by a filter in /dev/bloom. */
bool view_has_filter(const struct view *view);
/* By that, or by the shield: the table must then name what is protected. */
bool view_may_drop_unlisted(const struct view *view);
bool view_records_flows(const struct view *view);

int view_save_settings(const struct view *view);
int view_save_protection(const struct view *view);

#endif
