// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* restore, from the store or from a backup. */
#include <fcntl.h>

#include "base/hooks.h"
#include "bloomctl_sender.h"
#include "boot/archive.h"
#include "boot/persist.h"
#include "datapath/change.h"
#include "lists/claims.h"
#include "lists/content.h"
#include "lists/standing.h"
#include "store/mail_counts.h"
#include "store/salvage.h"

/* After a reboot, this and an attach are all that bring the filter back. */
static int commit_at_home(struct change *change, const char *path)
{
	const struct view *view = &change->view;

	change->kernel.at_home = true;
	vec_for_each(device, &view->devices)
		if (!links_find(&change->kernel.links, device->name))
			notice(&change->bc->hooks,
			       "there is no device %s now; 'bloomctl follow' or the next change attaches it when it appears",
			       device->name);
	log_append(&change->summary, "restore%s%.200s: %zu lists, %zu devices",
		   *path ? " " : "", path, view->lists.len, view->devices.len);
	return change_commit(change);
}

int bloomctl_restore(struct bloomctl *bc)
{
	struct change change __change = CHANGE_INIT(bc);
	struct kept_list filters __vec = {};
	struct kept_list created __vec = {};
	int err;

	err = change_begin_aside(&change);
	err = err ?: kept_read_all(&change.view.txn, &filters);
	err = err ?: persist_load_missing(bc, &filters, &created);
	err = err ?: change_build_aside(&change);
	err = err ?: change_begin(&change);
	err = err ?: commit_at_home(&change, "");
	bloomctl_sender_restore(bc);
	return err;
}

/* A list goes on counting if it keeps its slot, and else starts from zero. */
static int settle_lists(struct change *change, const struct view *before)
{
	struct counts counts;
	int err = program_count_kept(&change->kernel.live, &counts);

	vec_for_each(list, &change->view.lists) {
		const struct list *old = view_find_list(before, list->name);

		if (err)
			break;
		list->record.baseline =
			old && list_rule(old) == list_rule(list) ?
				old->record.baseline :
				counts.by_rule[list_rule(list)];
		err = list_verify(&change->view, list);
		err = err ?: view_save_list(&change->view, list);
	}
	return err;
}

/* The mode that a device turned out to need is a fact about its host. */
static int settle_modes(struct view *view, const struct view *before)
{
	struct devices restored __vec = {};
	int err = vec_append(&restored, view->devices.at, view->devices.len);

	vec_for_each(device, &restored) {
		const struct device *old =
			view_find_device(before, device->name) ?:
				&(const struct device){};

		device->record.used_mode = old->record.used_mode;
		memcpy(device->record.reason, old->record.reason,
		       sizeof(device->record.reason));
		if (!err)
			err = view_save_device(view, device->name,
					       &device->record);
	}
	return err;
}

/* Or a backup from a host with other device names would switch filtering off. */
static int keep_own_devices(struct change *change, const struct view *before)
{
	int err = 0;

	vec_for_each(device, &before->devices) {
		if (err || view_find_device(&change->view, device->name) ||
		    !links_find(&change->kernel.links, device->name))
			continue;
		notice(&change->bc->hooks,
		       "%s is not in the backup, and stays attached",
		       device->name);
		err = view_save_device(&change->view, device->name,
				       &device->record);
	}
	return err;
}

static int replace_state(struct change *change, const struct archive *archive)
{
	struct view *view = &change->view;
	struct view before
		__view = { .lists = view->lists, .devices = view->devices };
	int err;

	view->lists = (struct lists){};
	view->devices = (struct devices){};
	err = archive_put_keys(archive, &view->txn);
	err = err ?: view_read_named(view);
	err = err ?: settle_lists(change, &before);
	err = err ?: settle_modes(view, &before);
	err = err ?: keep_own_devices(change, &before);
	return err ?: view_expire(view, true);
}

static int read_backup(const char *path, struct store *store,
		       struct archive *archive)
{
	const bool piped = !strcmp(path, "-");
	int fd __fd = piped ? -1 : open(path, O_RDONLY | O_CLOEXEC);

	if (piped)
		return archive_read(STDIN_FILENO, "standard input", store,
				    archive);
	if (fd < 0)
		return fail_because(errno, "cannot open %s", path);
	return archive_read(fd, path, store, archive);
}

/* Any other trouble with the store is what a backup is for. */
static int refuse_newer(struct store *store)
{
	struct txn txn __cleanup(txn_abort) = {};

	return txn_begin(store, false, &txn) == -EPROTO ? -EPROTO : 0;
}

/* Bans wait from here on: one that got in ahead of the commit would be lost. */
static int begin_anew(struct change *change, const struct archive *archive)
{
	struct store *store = &change->bc->store;
	int result;

	change->rebuild = true;
	change->rebuild_lock = store_lock(store, LOCK_REBUILD);
	if (change->rebuild_lock < 0)
		return change->rebuild_lock;
	result = archive_put_files(archive, store) ?: store_salvage(store);
	if (result > 0)
		notice(&change->bc->hooks,
		       "the store was damaged, and is now %s/" DATABASE_DAMAGED,
		       store->path);
	return result < 0 ? result : change_open(change);
}

int bloomctl_restore_backup(struct bloomctl *bc, const char *path)
{
	struct change change __change = CHANGE_INIT(bc);
	struct archive archive __archive = ARCHIVE_INIT;
	struct kept_list filters __vec = {};
	struct kept_list created __vec = {};
	int err;

	err = refuse_newer(&bc->store);
	err = err ?: read_backup(path, &bc->store, &archive);
	err = err ?: begin_anew(&change, &archive);
	err = err ?: replace_state(&change, &archive);
	err = err ?: kept_read_all(&change.view.txn, &filters);
	err = err ?: persist_load_missing(bc, &filters, &created);
	err = err ?: commit_at_home(&change, path);
	/* Only now, since this could not be undone. */
	if (change.committed) {
		mail_counts_forget_lists(&bc->store);
		bloomctl_sender_restore(bc);
		return persist_replace(bc, &filters) ?: err;
	}
	vec_for_each(filter, &created)
		bloomctl_filter_destroy(filter->name);
	return err;
}
