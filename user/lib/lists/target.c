// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/error.h"
#include "base/hooks.h"
#include "base/sort.h"
#include "lists/content.h"
#include "lists/target.h"
#include "store/mail_counts.h"

int target_scope(const struct target *target, struct scope *scope)
{
	int err = 0;

	if (target->flags & (BLOOMCTL_PASS_REPLIES | BLOOMCTL_NO_PASS_REPLIES))
		scope->pass_replies =
			!(target->flags & BLOOMCTL_NO_PASS_REPLIES);
	if (target->scope.ports)
		err = scope_set_ports(scope, target->scope.ports);
	if (!err && target->scope.devices)
		err = scope_set_devices(scope, target->scope.devices);
	return err;
}

int target_find(struct view *view, const struct target *target,
		struct list **list)
{
	struct list_record *record;

	*list = view_find_list(view, target->name);
	if (!*list) {
		const int err = view_create_list(view, target->name, list);

		if (err)
			return err;
		(*list)->record.flags =
			target->flags & BLOOMCTL_ALLOW ? LIST_ALLOW : 0;
	}
	record = &(*list)->record;
	if ((target->flags & BLOOMCTL_ALLOW) && !(record->flags & LIST_ALLOW))
		return fail(
			EEXIST,
			"'%s' is a block list; give the allow list another name, or destroy this one first",
			target->name);
	if ((target->flags & BLOOMCTL_PASS_REPLIES) &&
	    (record->flags & LIST_ALLOW))
		return fail(
			EINVAL,
			"--pass-replies is for block lists, and '%s' is an allow list",
			target->name);
	if (target->flags & BLOOMCTL_KEEP_PRIVATE)
		record->flags |= LIST_KEEP_PRIVATE;
	return target_scope(target, &record->scope);
}

int target_open(struct change *change, const struct target *target,
		struct list **list)
{
	const bool existed = view_find_list(&change->view, target->name);
	struct counts counts;
	int err = target_find(&change->view, target, list);

	if (err || existed)
		return err;
	mail_counts_start(&change->bc->store, change->space,
			  (*list)->record.slot);
	err = program_count_kept(&change->kernel.live, &counts);
	(*list)->record.baseline = counts.by_rule[list_rule(*list)];
	return err;
}

static bool overlaps_any(const struct entries *entries,
			 const struct range *range)
{
	const u32 first = range_first4(range);
	const size_t at = vec_search(&entries->hosts, &first);
	const struct range lowest = { .family = range->family };

	if (range->family == FAMILY_V4 && at < entries->hosts.len &&
	    entries->hosts.at[at] <= range_last4(range))
		return true;
	for (size_t i = vec_search(&entries->ranges, &lowest);
	     i < entries->ranges.len; i++) {
		const struct range *entry = &entries->ranges.at[i];

		if (entry->family != range->family ||
		    entry->last >= range->first)
			return range_overlaps(entry, range);
	}
	return false;
}

int target_report_spared(struct change *change, const struct entries *entries,
			 enum level level, bool forced,
			 struct bloomctl_outcome *outcome)
{
	const struct protection *protection = &change->view.protection;
	struct bloomctl *bc = change->bc;
	int err;

	bc->spared.len = 0;
	err = vec_reserve(&bc->spared, protection->len);
	err = err ?: vec_reserve(&bc->spared_texts, protection->len);
	vec_for_each(item, protection) {
		if (err || reason_level(item->reason) > level ||
		    !overlaps_any(entries, &item->range) ||
		    (forced && entries_contain(entries, &item->range)))
			continue;
		bc->spared.at[bc->spared.len] = (struct bloomctl_spared){
			range_format(&item->range,
				     bc->spared_texts.at[bc->spared.len].text),
			reason_name(item->reason),
		};
		bc->spared.len++;
	}
	outcome->spared = bc->spared.at;
	outcome->nr_spared = bc->spared.len;
	return err;
}

void target_report(const struct change *change, const struct list *list,
		   struct bloomctl_outcome *outcome)
{
	const struct scope *scope = &list->record.scope;

	outcome->list = list_describe(list, &change->bc->list_texts);
	/* Or a slip in the name would go on blocking nothing. */
	for (u32 i = 0; i < scope->nr_devices && change->view.devices.len; i++)
		if (!kernel_covers(&change->kernel, &change->view,
				   scope->devices[i]))
			notice(&change->bc->hooks,
			       "list '%s' does nothing on %s until 'bloomctl xdp attach %s'",
			       list->name, scope->devices[i],
			       scope->devices[i]);
}

void target_log_options(struct log_text *line, const struct list *list,
			u32 flags)
{
	struct list_texts texts;
	const struct bloomctl_list now = list_describe(list, &texts);

	log_append(line, "%s%s%s%s", flags & BLOOMCTL_FORCE ? " --force" : "",
		   now.allow ? " --allow" : "",
		   now.keep_private ? " --keep-private" : "",
		   now.pass_replies ? " --pass-replies" : "");
	if (now.scope.ports)
		log_append(line, " --ports %.80s", now.scope.ports);
	if (now.scope.devices)
		log_append(line, " --dev %.80s", now.scope.devices);
}
