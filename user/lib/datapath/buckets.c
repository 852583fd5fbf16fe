// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "bpf/hosts.h"
#include "datapath/buckets.h"
#include "datapath/conditions.h"
#include "datapath/trie.h"

/* With this many, the bucket implies all of a hash that a slot has no room for. */
#define HOSTS_MIN_BUCKETS (2U << HOST_RULE_BITS)
#define CROWD_MIN_BUCKETS (1U << 17)
/* With fewer hosts, those buckets would save no memory. */
#define CROWD_MIN_HOSTS 250000
#define HOSTS_FILL_PERCENT 80
/* It takes no later additions, and what does not fit goes to the hosts. */
#define CROWD_FILL_PERCENT 92
/* With fewer timed hosts than one in this many, the trie holds them in less. */
#define TIMED_SHARE 16
/* How many hosts may move to make room for one. */
#define MOVES_MAX 64
#define PREFETCH_DISTANCE 16
#define NO_SLOT UINT32_MAX

/* One of the two hashes. Slots are numbered, in their own size, from word 0. */
struct layer {
	const struct image *image;
	struct table_hash hash;
	u32 first_slot;
	u32 bucket_slots;
	u32 rule_bits;
	bool crowd;
	bool timed; /* a slot has a deadline above it */
};

static inline struct layer crowd_layer(const struct image *image)
{
	return (struct layer){ .image = image,
			       .hash = image_shape(image)->crowd,
			       .bucket_slots = CROWD_BUCKET_SLOTS,
			       .crowd = true };
}

static inline struct layer hosts_layer(const struct image *image)
{
	const struct table_shape *shape = image_shape(image);
	const bool timed = shape->flags & TABLE_TIMED_HOSTS;

	return (struct layer){ .image = image,
			       .hash = shape->hosts,
			       .first_slot = shape->hosts.first << !timed,
			       .bucket_slots = HOST_BUCKET_SLOTS,
			       .rule_bits = HOST_RULE_BITS,
			       .timed = timed };
}

static inline u32 slot_of(const struct layer *layer, u32 bucket, u32 index)
{
	return layer->first_slot + bucket * layer->bucket_slots + index;
}

static inline void *slot_address(const struct layer *layer, u32 slot)
{
	if (layer->crowd)
		return image_crowd_slot(layer->image, slot);
	return image_host_word(layer->image, slot << layer->timed);
}

static inline u32 slot_get(const struct layer *layer, u32 slot)
{
	const void *address = slot_address(layer, slot);

	return layer->crowd ? *(const u16 *)address : *(const u32 *)address;
}

static inline u32 slot_deadline(const struct layer *layer, u32 slot)
{
	return layer->timed ? ((const u32 *)slot_address(layer, slot))[1] :
			      FOREVER;
}

static inline void slot_set(const struct layer *layer, u32 slot, u32 value,
			    u32 deadline)
{
	void *address = slot_address(layer, slot);

	if (layer->crowd)
		*(u16 *)address = value;
	else if (layer->timed)
		__atomic_store_n((u64 *)address, (u64)deadline << 32 | value,
				 __ATOMIC_RELAXED);
	else
		__atomic_store_n((u32 *)address, value, __ATOMIC_RELAXED);
}

static inline struct host_place place_of(const struct layer *layer, u32 address)
{
	struct host_place place =
		host_place(&layer->hash, layer->rule_bits, address);

	if (layer->crowd)
		place.tag = (u16)place.tag;
	return place;
}

/* What a slot holds beside its tag: a rule that fits, or in the crowd nothing. */
static bool is_slot_rule(const struct layer *layer, u32 rule)
{
	return layer->crowd ? !rule : rule && !(rule >> layer->rule_bits);
}

/* A slot falls through to the trie, so it can stand only for a chain that does. */
static inline bool slot_can_hold(const struct layer *layer,
				 const struct table_link *head, u32 beneath)
{
	return is_slot_rule(layer, head->rule) &&
	       (layer->timed || head->deadline == FOREVER) &&
	       head->next == beneath;
}

/* What lies beneath matters only to a chain, and costs a search. */
static inline u32 beneath_chain(const struct verdicts *verdicts,
				const struct host_value *host, size_t *cursor)
{
	if (host->value < RULE_CHAIN)
		return RULE_NONE;
	return steps_seek(&verdicts->steps, cursor,
			  range_host4(host->address).first);
}

/* Returns a bit for each. */
static inline u32 free_slots(const struct layer *layer, u32 bucket)
{
	u32 empty = 0;

#pragma GCC unroll 4
	for (u32 i = 0; i < layer->bucket_slots; i++)
		empty |= (u32)!slot_get(layer, slot_of(layer, bucket, i)) << i;
	return empty;
}

/* Takes a free slot in either bucket, and leaves @place at that one. */
static inline u32 take_slot(const struct layer *layer, struct host_place *place,
			    u32 deadline)
{
	for (u32 attempt = 0; attempt < 2; attempt++) {
		const u32 empty = free_slots(layer, place->bucket);

		if (empty) {
			const u32 slot = slot_of(layer, place->bucket,
						 __builtin_ctz(empty));

			slot_set(layer, slot, place->tag, deadline);
			return slot;
		}
		*place = host_other_place(*place, layer->rule_bits);
	}
	return NO_SLOT;
}

/* Puts a host in @slot of its bucket, and returns the one that was there. */
static inline void swap_with(const struct layer *layer, u32 slot,
			     struct host_place *place, u32 *deadline)
{
	const u32 tag = slot_get(layer, slot),
		  until = slot_deadline(layer, slot);

	slot_set(layer, slot, place->tag, *deadline);
	place->tag = tag;
	*deadline = until;
}

/* Returns a slot whose host has room in its other bucket, or else any slot. */
static inline u32 pick_victim(const struct layer *layer, u32 bucket,
			      u32 *random)
{
	u32 movable = 0;

	for (u32 i = 0; i < layer->bucket_slots; i++) {
		const struct host_place here = {
			bucket, slot_get(layer, slot_of(layer, bucket, i))
		};
		const struct host_place other =
			host_other_place(here, layer->rule_bits);

		movable |= (u32)(free_slots(layer, other.bucket) != 0) << i;
	}
	*random = *random * 0x2c1b3c6dU + 1;
	return slot_of(layer, bucket,
		       movable ? (u32)__builtin_ctz(movable) :
				 (u64)*random * layer->bucket_slots >> 32);
}

/*
 * Moves others to their other buckets if need be, and back again if that makes no
 * room. Not for a live image, where a reader could miss a host on its way.
 */
static __always_inline bool push_in(const struct layer *layer,
				    struct host_place place, u32 deadline)
{
	u32 path[MOVES_MAX], random = place.tag, moves = 0;

	while (take_slot(layer, &place, deadline) == NO_SLOT) {
		if (moves == MOVES_MAX)
			goto undo;
		path[moves] = pick_victim(layer, place.bucket, &random);
		swap_with(layer, path[moves++], &place, &deadline);
		place = host_other_place(place, layer->rule_bits);
	}
	return true;
undo:
	while (moves--) {
		place = host_other_place(place, layer->rule_bits);
		swap_with(layer, path[moves], &place, &deadline);
	}
	return false;
}

/* Finds a host's slot in either bucket, and leaves @place at that one. */
static u32 held_slot(const struct layer *layer, struct host_place *place)
{
	for (u32 i = 0; place->tag && i < 2 * layer->bucket_slots; i++) {
		const u32 slot = slot_of(layer, place->bucket, i / 2);

		if (is_slot_rule(layer, slot_get(layer, slot) ^ place->tag))
			return slot;
		*place = host_other_place(*place, layer->rule_bits);
	}
	return NO_SLOT;
}

static inline void prefetch(const struct layer *layer, u32 address)
{
	const struct host_place first = place_of(layer, address);
	const struct host_place second =
		host_other_place(first, layer->rule_bits);

	__builtin_prefetch(
		slot_address(layer, slot_of(layer, first.bucket, 0)));
	__builtin_prefetch(
		slot_address(layer, slot_of(layer, second.bucket, 0)));
}

/*
 * Puts in the hosts that it can, and leaves only the others. Inlined, so that
 * the sizes of each layer are constants.
 */
static __always_inline void fill(const struct layer *layer,
				 struct verdicts *verdicts)
{
	const u32 implied = layer->crowd ?
				    image_shape(layer->image)->crowd_rule :
				    RULE_NONE;
	struct host_values *hosts = &verdicts->hosts;
	size_t kept = 0, cursor = 0;

	for (size_t i = 0; i < hosts->len; i++) {
		const struct host_value host = hosts->at[i];
		const struct host_place place = place_of(layer, host.address);
		struct table_link head;

		if (i + PREFETCH_DISTANCE < hosts->len)
			prefetch(layer,
				 hosts->at[i + PREFETCH_DISTANCE].address);
		if (host.value == STEP_CLEAR)
			continue;
		head = chain_head(&verdicts->chains, host.value);
		head.rule ^= implied;
		if (!place.tag ||
		    !slot_can_hold(layer, &head,
				   beneath_chain(verdicts, &host, &cursor)) ||
		    !push_in(layer,
			     (struct host_place){ place.bucket,
						  place.tag | head.rule },
			     head.deadline))
			hosts->at[kept++] = host;
	}
	hosts->len = kept;
}

static int allocate(struct image *image, size_t buckets, u32 bucket_words,
		    struct table_hash *hash)
{
	/* No bucket may straddle two cache lines. */
	const size_t even = buckets + buckets % 2;
	const int first = image_allocate_hosts(image, (even + BUCKET_REACH) *
							      bucket_words);

	*hash = (struct table_hash){ first, even };
	return MIN(first, 0);
}

static size_t buckets_for(size_t hosts, u32 percent, u32 bucket_slots)
{
	return hosts * 100 / percent / bucket_slots;
}

static int build_crowd(struct image *image, struct verdicts *verdicts)
{
	u32 counts[RULE_COUNTERS] = {}, commonest = RULE_NONE;
	struct table_hash hash;
	struct layer layer;
	int err;

	vec_for_each(host, &verdicts->hosts)
		if (host->value < RULE_COUNTERS)
			counts[host->value]++;
	for (u32 rule = 0; rule < RULE_COUNTERS; rule++)
		if (counts[rule] > counts[commonest])
			commonest = rule;
	if (commonest == RULE_NONE || counts[commonest] < CROWD_MIN_HOSTS)
		return 0;
	err = allocate(image,
		       MAX(buckets_for(counts[commonest], CROWD_FILL_PERCENT,
				       CROWD_BUCKET_SLOTS),
			   CROWD_MIN_BUCKETS),
		       1, &hash);
	if (err)
		return err;
	image_shape(image)->crowd = hash;
	image_shape(image)->crowd_rule = commonest;
	layer = crowd_layer(image);
	fill(&layer, verdicts);
	return 0;
}

static bool many_are_timed(const struct verdicts *verdicts)
{
	size_t timed = 0;

	vec_for_each(host, &verdicts->hosts)
		if (host->value >= RULE_CHAIN && host->value != STEP_CLEAR)
			timed += chain_head(&verdicts->chains, host->value)
					 .deadline != FOREVER;
	return timed * TIMED_SHARE > verdicts->hosts.len;
}

static int build_hosts(struct image *image, struct verdicts *verdicts)
{
	const bool timed = many_are_timed(verdicts);
	struct table_hash hash;
	struct layer layer;
	const int err =
		allocate(image,
			 HOSTS_MIN_BUCKETS + buckets_for(verdicts->hosts.len,
							 HOSTS_FILL_PERCENT,
							 HOST_BUCKET_SLOTS),
			 timed ? HOST_BUCKET_SLOTS : 1, &hash);

	if (err)
		return err;
	image_shape(image)->hosts = hash;
	image_shape(image)->flags |= timed ? TABLE_TIMED_HOSTS : 0;
	layer = hosts_layer(image);
	fill(&layer, verdicts);
	return 0;
}

int buckets_build(struct image *image, struct verdicts *verdicts)
{
	int err = build_crowd(image, verdicts);

	err = err ?: build_hosts(image, verdicts);
	return err ?: verdicts_flatten(verdicts);
}

/* Each of these two returns 1 if its layer will hold the host. */
static int stage_crowd(struct image *image, u32 address, struct table_link head,
		       u32 beneath)
{
	const u32 rule = image_shape(image)->crowd_rule;
	const struct layer layer = crowd_layer(image);
	struct host_place place = place_of(&layer, address);
	const u32 slot = rule ? held_slot(&layer, &place) : NO_SLOT;

	if (slot == NO_SLOT)
		return 0;
	head.rule ^= rule;
	return slot_can_hold(&layer, &head, beneath) ?
		       1 :
		       vec_push(&image->crowd_clears, slot);
}

static int stage_host(struct image *image, u32 address, struct table_link head,
		      u32 beneath, bool in_trie)
{
	const struct layer layer = hosts_layer(image);
	struct host_place place = place_of(&layer, address);
	const bool fits = slot_can_hold(&layer, &head, beneath);
	u32 slot = held_slot(&layer, &place);
	struct staged store;

	/*
	 * A host that is in the trie stays there: a reader could miss it in its
	 * bucket just before the move, and in the trie just after. A new slot
	 * gets its tag now, which with no rule means nothing to readers.
	 */
	if (slot == NO_SLOT && place.tag && fits && !in_trie)
		slot = take_slot(&layer, &place, 0);
	if (slot == NO_SLOT)
		return 0;
	store = (struct staged){ slot << layer.timed,
				 fits ? place.tag | head.rule : 0,
				 fits ? head.deadline : 0 };
	return vec_push(&image->host_stores, store) ?: fits;
}

int buckets_stage(struct image *image, struct verdicts *verdicts)
{
	size_t cursor = 0;

	vec_for_each(host, &verdicts->hosts) {
		const u128 address = range_host4(host->address).first;
		const u32 beneath =
			steps_seek(&verdicts->steps, &cursor, address);
		const bool in_trie = !chain_is_placed(
			image, trie_rule(image, FAMILY_V4, address), verdicts,
			beneath);
		struct table_link head = { .rule = STEP_CLEAR };
		int held;

		if (host->value != STEP_CLEAR)
			head = chain_head(&verdicts->chains, host->value);
		if (host->value < RULE_CHAIN)
			head.next = beneath;
		held = stage_crowd(image, host->address, head, beneath);
		if (!held)
			held = stage_host(image, host->address, head, beneath,
					  in_trie);
		if (held < 0)
			return held;
		if (held)
			host->value = STEP_CLEAR;
	}
	return verdicts_flatten(verdicts);
}
