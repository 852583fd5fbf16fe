// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/sort.h"
#include "doctor/witness.h"
#include "lists/claims.h"
#include "lists/content.h"

/* Of each kind of entry in a list. */
#define SAMPLES 16
#define TRIES_MAX 4096
#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

enum fate { FATE_OPEN, FATE_DROPPED, FATE_UNLISTED };

static bool has_device(const struct scope *scope, const struct inquiry *inquiry)
{
	for (u32 i = 0; i < scope->nr_devices; i++)
		if (!strcmp(scope->devices[i], inquiry->link->name) ||
		    (inquiry->master &&
		     !strcmp(scope->devices[i], inquiry->master->name)))
			return true;
	return !scope->nr_devices;
}

static bool has_port(const struct scope *scope, u16 port)
{
	for (u32 i = 0; i < scope->nr_ports; i++)
		if (port >= scope->ports[i].first &&
		    port <= scope->ports[i].last)
			return true;
	return !scope->nr_ports;
}

static bool holds(const struct inquiry *inquiry, const struct claim *claim,
		  u16 port)
{
	const struct list *list = rank_list(inquiry->view, claim->rank);

	if (!list)
		return rank_level(claim->rank) != LEVEL_RESOLVER;
	return has_device(&list->record.scope, inquiry) &&
	       has_port(&list->record.scope, port);
}

/* Returns an enum fate. What is spared, or about to expire, proves nothing. */
static int foresee(struct inquiry *inquiry, struct witness *witness)
{
	const struct view *view = inquiry->view;
	struct claims claims __claims = {};
	const int err =
		claims_on_address(view, NULL, &witness->source, &claims);

	inquiry->tries++;
	witness->list = NULL;
	if (err)
		return err;
	vec_for_each(claim, &claims.ranges) {
		if (!holds(inquiry, claim, witness->port))
			continue;
		if (!(rank_rule(view, claim->rank) & RULE_DROP) ||
		    claim->deadline <= deadline_after(WITNESS_MARGIN))
			return FATE_OPEN;
		witness->list = rank_list(view, claim->rank);
		return FATE_DROPPED;
	}
	return claims.ranges.len ? FATE_OPEN : FATE_UNLISTED;
}

static struct range host_at(u32 family, u128 address)
{
	return range_prefix(family, address, family_bits(family));
}

static int sample(const struct inquiry *inquiry, const struct list *list,
		  struct ranges *out)
{
	const struct entries *loaded = &list->bulk.entries;
	const struct range lowest6 = { .family = FAMILY_V6 };
	const size_t ranges4 = vec_search(&loaded->ranges, &lowest6);
	const size_t count4 = loaded->hosts.len + ranges4;
	const bool v4 = inquiry->family == FAMILY_V4;
	const size_t first = v4 ? 0 : count4;
	const size_t count = v4 ? count4 : entries_count(loaded) - count4;
	const size_t wanted = MIN(count, SAMPLES);
	int err = 0;

	out->len = 0;
	for (size_t i = 0; i < wanted && !err; i++)
		err = vec_push(out,
			       entries_get(loaded, first + i * count / wanted));
	if (err)
		return err;
	return edits_sample(list_edits(inquiry->view, list, EDIT_ADDED),
			    inquiry->family, deadline_after(WITNESS_MARGIN),
			    SAMPLES, out);
}

/* Protection or an allow list may cover a part of the entry, or of the ports. */
static int try_entry(struct inquiry *inquiry, const struct scope *scope,
		     const struct range *entry, struct witness *witness)
{
	const u128 addresses[] = {
		entry->first + (entry->last - entry->first) / 2,
		entry->last,
		entry->first,
	};
	const u16 ports[] = {
		scope->nr_ports ? scope->ports[0].first : 1,
		scope->nr_ports ? scope->ports[scope->nr_ports - 1].last :
				  UINT16_MAX,
	};
	const size_t count = range_is_host(entry) ? 1 : ARRAY_SIZE(addresses);

	for (size_t i = 0; i < count * ARRAY_SIZE(ports); i++) {
		int fate;

		witness->source = host_at(entry->family, addresses[i % count]);
		witness->port = ports[i / count];
		fate = foresee(inquiry, witness);
		if (fate < 0 || fate == FATE_DROPPED)
			return MIN(fate, 1);
	}
	return 0;
}

int witness_listed(struct inquiry *inquiry, struct witness *witness)
{
	struct ranges samples __vec = {};
	int found = 0;

	vec_for_each(list, &inquiry->view->lists) {
		const struct scope *scope = &list->record.scope;

		if (list->record.flags & LIST_ALLOW ||
		    !has_device(scope, inquiry))
			continue;
		found = sample(inquiry, list, &samples);
		vec_for_each(entry, &samples)
			found = found ?:
					try_entry(inquiry, scope, entry,
						  witness);
		if (found || inquiry->tries >= TRIES_MAX)
			break;
	}
	return found;
}

/* Spread over all of IPv4, or over 2000::/3. */
static u128 scattered(u32 family, u32 index)
{
	const u128 address = (u128)(index * GOLDEN_RATIO) << 64 | 1;

	return family == FAMILY_V4 ? address : (u128)1 << 125 | address >> 3;
}

int witness_unlisted(struct inquiry *inquiry, const struct witness *near,
		     struct witness *witness)
{
	const u32 family = inquiry->family;
	const u128 step = low_bits(128 - family_bits(family)) + 1;

	while (inquiry->tries < TRIES_MAX) {
		u128 address = scattered(family, inquiry->tries + 1);
		int fate;

		/* A neighbour gets past the screen, and so tests the table. */
		if (near && inquiry->tries < 2)
			address = near->source.first +
				  (inquiry->tries ? -step : step);
		witness->source = host_at(family, address);
		witness->port = near ? near->port : 1;
		fate = foresee(inquiry, witness);
		if (fate < 0 || fate == FATE_UNLISTED)
			return MIN(fate, 1);
	}
	return 0;
}
