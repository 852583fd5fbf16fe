// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <stdio.h>
#include <sys/mman.h>

#include "base/error.h"
#include "base/hooks.h"
#include "input/entry.h"
#include "lists/content.h"
#include "senders/address.h"
#include "serve/judge.h"

#define PORT_SMTP 25
#define LOGGED_BYTES 256

#define count(judge, counter, amount)                                         \
	do {                                                                  \
		if ((judge)->counts && (amount))                              \
			__atomic_fetch_add(&(judge)->counts->counter, amount, \
					   __ATOMIC_RELAXED);                 \
	} while (0)

static void close_addresses(struct judge *judge)
{
	shortlist_free(&judge->shortlist);
	view_close(&judge->addresses);
}

void judge_rest(struct judge *judge)
{
	senders_rest(&judge->senders);
	close_addresses(judge);
	judge->awake = false;
}

void judge_close(struct judge *judge)
{
	judge_rest(judge);
	senders_close(&judge->senders);
	claims_free(&judge->claims);
	if (judge->counts)
		munmap(judge->counts, sizeof(*judge->counts));
}

void judge_give_up(struct judge *judge, const char *why)
{
	count(judge, undecided, 1);
	notice(&judge->bc->hooks, "cannot decide, so the mail passes: %s", why);
}

/* Verifying reads the filter in, and the lock keeps it so if the limits allow. */
static int take_file(const struct sender_file *file)
{
	mlock(file->filter, file->trailer->filter_size);
	return sender_file_verify_filter(file);
}

static int wake(struct judge *judge)
{
	struct store *store = &judge->bc->store;
	int err;

	if (judge->awake && store_last_number(store) == judge->number) {
		judge->addresses.now = judge->senders.view.now = seconds_now();
		return 0;
	}
	close_addresses(judge);
	view_close(&judge->senders.view);
	if (!judge->awake)
		store_release(store);
	err = view_open(store, false, &judge->addresses);
	judge->counts = judge->counts ?: mail_counts_map(store);
	judge->number = txn_number(&judge->addresses.txn);
	judge->awake = !err && judge->number;
	judge->senders_open = false;
	return err;
}

static bool covers_smtp(const struct scope *scope)
{
	for (u32 i = 0; i < scope->nr_ports; i++)
		if (scope->ports[i].first <= PORT_SMTP &&
		    scope->ports[i].last >= PORT_SMTP)
			return true;
	return !scope->nr_ports;
}

/* The device is not known here, so a list that names some can only allow. */
static const struct list *blocking_list(const struct view *view,
					const struct claims *claims)
{
	vec_for_each(claim, &claims->ranges) {
		const struct list *list = rank_list(view, claim->rank);

		if (list ? !covers_smtp(&list->record.scope) :
			   rank_level(claim->rank) == LEVEL_RESOLVER)
			continue;
		if (!list || list->record.flags & LIST_ALLOW)
			return NULL;
		if (!list->record.scope.nr_devices)
			return list;
	}
	return NULL;
}

static int judge_client(struct judge *judge, struct field client,
			const struct list **list)
{
	char text[RANGE_TEXT_MAX] = "";
	struct range address;
	int err;

	if (!judge->addresses.lists.len || client.length >= sizeof(text))
		return 0;
	memcpy(text, client.at, client.length);
	/* Postfix also asks about host names, and about the networks of an address. */
	if (!entry_from_text(text, &address) || !range_is_host(&address))
		return 0;
	err = claims_on_address(&judge->addresses, &judge->shortlist, &address,
				&judge->claims);
	if (!err)
		*list = blocking_list(&judge->addresses, &judge->claims);
	return err;
}

/* Returns the length of @normal, and starts the filters on their way from memory. */
static int expect_sender(struct judge *judge, struct field sender,
			 char normal[SENDER_MAX + 1])
{
	struct senders *senders = &judge->senders;
	int result =
		judge->senders_open ?
			0 :
			senders_open(senders, &judge->bc->store, take_file);

	judge->senders_open = !result;
	result = result ?: sender_normalise(sender.at, sender.length, normal);
	if (result > 0)
		senders_expect(senders, normal, result);
	return result;
}

static int judge_sender(struct judge *judge, const char *normal, size_t length,
			const struct list **list)
{
	struct senders *senders = &judge->senders;
	const int result = senders_look_up(senders, normal, length);

	count(judge, filter_hits, senders->filter_hits);
	count(judge, confirmed_hits, senders->confirmed_hits);
	if (result > 0)
		*list = senders->matches.at[0].list;
	return MIN(result, 0);
}

/* With no space either, so that a sender cannot forge a part of the line. */
static const char *printable(struct field field,
			     char text[4 * LOGGED_BYTES + 1])
{
	char *end = text;

	for (size_t i = 0; i < MIN(field.length, LOGGED_BYTES); i++) {
		const u8 byte = field.at[i];

		if (byte > ' ' && byte <= '~' && byte != '\\')
			*end++ = (char)byte;
		else
			end += snprintf(end, sizeof("\\xff"), "\\x%02x", byte);
	}
	*end = '\0';
	return text;
}

static int find_list(struct judge *judge, struct field sender,
		     struct field client, const struct list **list,
		     enum list_space *space)
{
	int of_client = 0, of_sender = 0;
	const int err = wake(judge);
	char normal[SENDER_MAX + 1];

	if (err)
		return err;
	if (sender.length)
		of_sender = expect_sender(judge, sender, normal);
	/* One kind of list that fails does not stop the other. */
	if (client.length)
		of_client = judge_client(judge, client, list);
	*space = *list ? SPACE_IP : SPACE_SENDER;
	if (!*list && of_sender > 0)
		of_sender = judge_sender(judge, normal, of_sender, list);
	return *list ? 0 : of_sender ?: of_client;
}

bool judge_message(struct judge *judge, struct field sender,
		   struct field client, char refusal[REFUSAL_MAX])
{
	char sender_text[4 * LOGGED_BYTES + 1],
		client_text[4 * LOGGED_BYTES + 1];
	enum list_space space = SPACE_SENDER;
	const struct list *list = NULL;
	int err = find_list(judge, sender, client, &list, &space);

	/* A load may have removed a file between the view and its first use. */
	if (err == -ENOENT)
		err = find_list(judge, sender, client, &list, &space);
	count(judge, queries, 1);
	if (err)
		judge_give_up(judge, bloomctl_error());
	if (!list)
		return false;
	count(judge, by_slot[space][list->record.slot], 1);
	count(judge, refused, !judge->monitor);
	count(judge, monitored, judge->monitor);
	notice(&judge->bc->hooks, "%s by %s list '%s': sender=%s client=%s",
	       judge->monitor ? "would refuse" : "refused", space_name(space),
	       list->name, printable(sender, sender_text),
	       printable(client, client_text));
	snprintf(refusal, REFUSAL_MAX, "%s is on the block list %s",
		 space == SPACE_IP ? "client address" : "sender", list->name);
	return !judge->monitor;
}
