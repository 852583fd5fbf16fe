// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/error.h"
#include "base/hooks.h"
#include "datapath/conditions.h"
#include "datapath/enforce.h"
#include "datapath/hooks.h"
#include "datapath/options.h"
#include "datapath/source_filter.h"
#include "datapath/tc.h"
#include "store/journal.h"

/* Whether @link runs the filter, or the store says that it should. */
static bool is_target(const struct change *change, const struct link *link)
{
	return link_is_ours(link) ||
	       (change->kernel.at_home &&
		view_find_device(&change->view, link->name));
}

/* A device that was renamed, or whose attach died before the commit. */
static int adopt_devices(struct change *change)
{
	const struct device_record record = { .mode = BLOOMCTL_MODE_AUTO };
	int err = 0;

	vec_for_each(link, &change->kernel.links)
		if (!err && link_is_ours(link) &&
		    !view_find_device(&change->view, link->name))
			err = view_save_device(&change->view, link->name,
					       &record);
	return err;
}

/* Every target has one, after adopt_devices(). */
static struct device_record *record_of(const struct change *change,
				       const struct link *link)
{
	return &view_find_device(&change->view, link->name)->record;
}

/* Filters come and go, and the lists must be enforced all the same. */
static void find_filters(struct change *change)
{
	vec_for_each(device, &change->view.devices) {
		struct link *link =
			links_find(&change->kernel.links, device->name);

		if (!link || !is_target(change, link))
			continue;
		if (source_filter_find(&device->record, &link->filter_id))
			notice(&change->bc->hooks,
			       "%s drops by the lists alone: %s", link->name,
			       bloomctl_error());
		change->loader.use_module |= link->filter_id != 0;
	}
}

static bool live_table_serves(const struct change *change)
{
	const struct kernel *kernel = &change->kernel;

	if (change->rebuild || kernel->live.identity.build != loader_build() ||
	    kernel->live.uses_module != change->loader.use_module)
		return false;
	vec_for_each(link, &kernel->links)
		if (is_target(change, link) &&
		    !kernel_in_step(kernel, &change->view, link) &&
		    !hooks_check(link, link_is_ours(link) ?
					       BLOOMCTL_MODE_AUTO :
					       record_of(change, link)->mode))
			return false;
	return true;
}

static int stage(struct change *change)
{
	if (change->touched_too_much ||
	    image_settings(&change->table.image)->digest !=
		    conditions_digest(&change->view))
		return IMAGE_FULL;
	return table_stage(&change->table, &change->view, &change->touched);
}

static int catch_up(struct change *change)
{
	int known;

	if (change->table.fd < 0)
		return IMAGE_FULL;
	known = journal_replay(&change->view.txn, change->table_generation,
			       change->view.state.generation, &change->touched);
	return known > 0 ? stage(change) : known ?: IMAGE_FULL;
}

/* New counters start from zero, and so must the lists that use them. */
static int reset_baselines(struct view *view)
{
	int err = 0;

	view->state.counting_since = view->now;
	vec_for_each(list, &view->lists) {
		if (err || !list->record.baseline.packets)
			continue;
		list->record.baseline = (struct counter){};
		err = view_save_list(view, list);
	}
	return err;
}

/* Those that are sure to be needed. An attach may yet fall back to TC. */
static int load_programs(struct change *change)
{
	struct loader *loader = &change->loader;
	const struct program *program;
	int err = 0;

	vec_for_each(link, &change->kernel.links)
		if (!err && link_is_ours(link))
			err = loader_get(loader, link_hook(link), &program);
	if (!err && !loader->first)
		err = loader_get(loader, HOOK_XDP, &program);
	if (!err && loader->records_flows)
		err = loader_get(loader, HOOK_EGRESS, &program);
	return err;
}

static int load_copy(struct change *change, u32 devices)
{
	const struct program *live = &change->kernel.live;
	struct loader *loader = &change->loader;
	struct table *table = &change->table;
	int err;

	table_identity(table)->owner = change->kernel.owner;
	table_identity(table)->build = loader_build();
	table_publish(table, change->view.state.generation + 1);
	loader->table = table;
	loader->plan.shape = *image_shape(&table->image);
	loader->plan.period = change->view.settings.learning_period;
	loader->previous = live;
	loader->devices = devices;
	loader->records_flows = view_records_flows(&change->view);
	err = load_programs(change);
	if (err && loader->use_module && !change->need_module) {
		notice(&change->bc->hooks, "dropping by the lists alone: %s",
		       bloomctl_error());
		loader_close(loader);
		loader->use_module = false;
		err = load_programs(change);
	}
	if (!err &&
	    loader->first->maps[MAP_COUNTERS].id != live->maps[MAP_COUNTERS].id)
		err = reset_baselines(&change->view);
	return err;
}

static int prepare_table(struct change *change, u32 devices)
{
	const struct program *live = &change->kernel.live;
	int err;

	if (live_table_serves(change)) {
		err = table_open(live, &change->table);
		err = err ?: stage(change);
		if (err != IMAGE_FULL)
			return err;
	} else {
		err = catch_up(change);
	}
	if (err == IMAGE_FULL)
		err = table_compile(&change->view, &change->table);
	return err ?: load_copy(change, devices);
}

/* Returns how many links, members of bonds too, will need options. */
static int survey_targets(const struct change *change)
{
	const bool replies = view_records_flows(&change->view);
	int count = 0, members = 0;

	vec_for_each(link, &change->kernel.links) {
		const bool target = is_target(change, link);
		/* Going on would drop the replies that are meant to pass. */
		const int err =
			target && replies ? tc_check(link, HOOK_EGRESS) : 0;

		if (err)
			return err;
		count += target;
		members += !!link->master;
	}
	return count ? count + members : 0;
}

int enforce_prepare(struct change *change)
{
	const struct kernel *kernel = &change->kernel;
	const int devices = survey_targets(change);
	const struct program *program;
	int err;

	if (kernel->at_home)
		change->view.state.home = kernel->netns;
	if (devices <= 0) {
		table_close(&change->table);
		return devices;
	}
	find_filters(change);
	err = adopt_devices(change) ?: prepare_table(change, devices);
	if (err)
		return err;
	program = change->loader.first ?: &kernel->live;
	change->view.state.home.counters_id = program->maps[MAP_COUNTERS].id;
	vec_for_each(link, &kernel->links)
		if (!err && is_target(change, link))
			err = options_set(&change->view, &kernel->links, link,
					  program);
	/* A bit ahead of its entry is harmless; the other way round is a gap. */
	if (err)
		return err;
	return screen_upload(&change->table.screen,
			     program->maps[MAP_SCREEN].fd);
}

/* One device's failure must not stop the others. */
static void leave_out(struct change *change, int err)
{
	if (!err || err == -ENODEV)
		return;
	notice(&change->bc->hooks, "%s", bloomctl_error());
	change->unenforced = err;
}

static int attach(struct change *change, struct link *link)
{
	struct device_record record = *record_of(change, link);
	int err = vec_push(&change->fresh, *link);

	if (!change->loader.first)
		return err ?: hooks_check(link, record.mode);
	if (!err)
		err = hooks_attach(&change->kernel, link, &record,
				   &change->loader);
	return err ?: view_save_device(&change->view, link->name, &record);
}

int enforce_attach(struct change *change)
{
	vec_for_each(link, &change->kernel.links) {
		const int err = is_target(change, link) && !link_is_ours(link) ?
					attach(change, link) :
					0;

		if (err && links_find(&change->required, link->name))
			return err;
		leave_out(change, err);
	}
	return 0;
}

void enforce_undo(struct change *change)
{
	vec_for_each(fresh, &change->fresh)
		hooks_detach(&change->kernel,
			     links_by_index(&change->kernel.links,
					    fresh->ifindex));
}

int enforce_publish(struct change *change)
{
	if (change->table.fd >= 0)
		table_publish(&change->table, change->view.state.generation);
	vec_for_each(link, &change->kernel.links)
		if (change->loader.first && link_is_ours(link))
			leave_out(change, hooks_replace(&change->kernel, link,
							&change->loader));
	if (change->unenforced)
		return fail(
			-change->unenforced,
			"stored, but not enforced on every device; see 'bloomctl xdp status'");
	if (!change->kernel.at_home && change->view.devices.len)
		notice(&change->bc->hooks,
		       "stored, but no device is filtering; 'bloomctl restore' attaches them again");
	return 0;
}
