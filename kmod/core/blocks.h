/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Blocked Bloom filters. A key has one cell in each word of one cache line: a
 * bit, or a counter. For low rates it has that in several rounds, each in
 * blocks of its own; a key that is absent seldom gets past the first.
 *
 * The loops are here, and take the block operations as arguments, so that user
 * space can compile them again around vector instructions.
 */
#ifndef BLOOM___BLOCKS_H
#define BLOOM___BLOCKS_H

#include "hash.h"
#include "image.h"

#define BLOOM_BLOCK_WORDS 8
#define BLOOM_BLOCK_SIZE (BLOOM_BLOCK_WORDS * sizeof(u64))
/* Keys whose blocks are on their way from memory. A power of two. */
#define BLOOM_AHEAD 64U
/* Keys that are hashed together, so that their multiplications overlap. */
#define BLOOM_GROUP 4U
/* The hardware falls behind on the keys while it has so many blocks to fetch. */
#define BLOOM_KEY_BYTES_AHEAD 1024

struct bloom_block_ops {
	bool (*test)(const u64 *block, u64 probes);
	/* Returns what test() would have, just before. */
	bool (*add)(u64 *block, u64 probes, __u64 *cells_set);
	__u64 *cells_set; /* which only counters keep up to date */
};

static inline u64 *bloom_stage_words(const struct bloom_header *image,
				     const struct bloom_stage *stage)
{
	return (u64 *)((u8 *)image + stage->offset);
}

static inline u64 bloom_next_round(u64 hash)
{
	return (hash ^ hash >> 32) * 0xd6e8feb86659fd93ULL;
}

static inline u64 *bloom_block(const struct bloom_header *image,
			       const struct bloom_stage *stage, u64 hash,
			       u32 round)
{
	return bloom_stage_words(image, stage) +
	       (stage->blocks * round + bloom_mul_high(hash, stage->blocks)) *
		       BLOOM_BLOCK_WORDS;
}

static inline u64 bloom_probes(u64 hash)
{
	return hash * 0xa0761d6478bd642fULL;
}

/* Each word takes six bits of the probes, from the top down. */
#define BLOOM_PROBE_SHIFT(word) (58 - 6 * (word))

static inline u32 bloom_probe(u64 probes, u32 word)
{
	return probes >> BLOOM_PROBE_SHIFT(word) & 63;
}

static __always_inline bool bloom_stage_test(const struct bloom_block_ops ops,
					     const struct bloom_header *image,
					     const struct bloom_stage *stage,
					     u64 hash)
{
	for (u32 round = 0;; hash = bloom_next_round(hash)) {
		const bool found =
			ops.test(bloom_block(image, stage, hash, round),
				 bloom_probes(hash));

		/* In this order, a single round takes no branch on the answer. */
		if (++round == stage->rounds || !found)
			return found;
	}
}

/* Tests the first @stages, the biggest first. */
static __always_inline bool bloom_stages_test(const struct bloom_block_ops ops,
					      const struct bloom_header *image,
					      u32 stages, u64 hash)
{
	while (stages--)
		if (bloom_stage_test(ops, image, &image->stages[stages], hash))
			return true;
	return false;
}

static __always_inline bool bloom_stage_add(const struct bloom_block_ops ops,
					    const struct bloom_header *image,
					    const struct bloom_stage *stage,
					    u64 hash)
{
	bool found = true;

	for (u32 round = 0; round < stage->rounds; round++) {
		found &= ops.add(bloom_block(image, stage, hash, round),
				 bloom_probes(hash), ops.cells_set);
		hash = bloom_next_round(hash);
	}
	return found;
}

static __always_inline u64 bloom_hash(const struct bloom_header *image,
				      const u8 *key, u32 size)
{
	if (image->spec.hash == BLOOM_HASH_SIPHASH)
		return bloom_hash_siphash(image->secret, key, size);
	return bloom_hash_fast(image->secret, key, size);
}

/* A plain filter has the fast hash, one stage and one round. */
static inline bool bloom_is_plain(const struct bloom_header *image)
{
	return image->spec.hash == BLOOM_HASH_FAST && image->nr_stages == 1 &&
	       image->stages[0].rounds == 1;
}

/* It holds copies, because to the compiler any result byte could alias the rest. */
struct bloom_stream {
	const struct bloom_header *image;
	struct bloom_keys keys;
	u64 *words;
	u64 blocks;
};

/* The keys whose blocks are on their way. */
struct bloom_ring {
	u64 *blocks[BLOOM_AHEAD]; /* only if plain */
	u64 values[BLOOM_AHEAD]; /* then their probes, and else their hashes */
};

static __always_inline void bloom_prefetch_all(const struct bloom_header *image,
					       u64 hash)
{
	const struct bloom_stage *last = &image->stages[image->nr_stages - 1];

	for (const struct bloom_stage *stage = image->stages; stage < last;
	     stage++)
		prefetch(bloom_block(image, stage, hash, 0));
	for (u32 round = 0; round < last->rounds; round++) {
		prefetch(bloom_block(image, last, hash, round));
		hash = bloom_next_round(hash);
	}
}

static __always_inline u64 bloom_next_hash(struct bloom_stream *stream,
					   bool plain)
{
	struct bloom_keys *keys = &stream->keys;
	const u8 *key = keys->bytes + keys->start;
	const u32 size = keys->ends ? *keys->ends - keys->start : keys->size;

	prefetch(key + BLOOM_KEY_BYTES_AHEAD);
	bloom_keys_skip(keys, 1);
	return plain ? bloom_hash_fast(stream->image->secret, key, size) :
		       bloom_hash(stream->image, key, size);
}

static __always_inline void bloom_fetch(const struct bloom_stream *stream,
					struct bloom_ring *ring, size_t slot,
					u64 hash, bool plain)
{
	if (!plain) {
		ring->values[slot] = hash;
		bloom_prefetch_all(stream->image, hash);
		return;
	}
	ring->blocks[slot] =
		stream->words +
		bloom_mul_high(hash, stream->blocks) * BLOOM_BLOCK_WORDS;
	ring->values[slot] = bloom_probes(hash);
	prefetch(ring->blocks[slot]);
}

static __always_inline u8 bloom_answer(const struct bloom_block_ops ops,
				       const struct bloom_header *image,
				       const struct bloom_ring *ring,
				       size_t slot, bool add, bool plain)
{
	const u64 value = ring->values[slot];
	const struct bloom_stage *last;

	if (plain)
		return add ? ops.add(ring->blocks[slot], value, ops.cells_set) :
			     ops.test(ring->blocks[slot], value);
	if (bloom_stages_test(ops, image, image->nr_stages - 1, value))
		return true;
	last = &image->stages[image->nr_stages - 1];
	if (add)
		return bloom_stage_add(ops, image, last, value);
	return bloom_stage_test(ops, image, last, value);
}

/* Answers each key in the ring, and puts the next in its place. */
static __always_inline void bloom_lap(const struct bloom_block_ops ops,
				      struct bloom_stream *stream,
				      struct bloom_ring *ring, u8 *results,
				      bool add, bool plain)
{
	for (size_t slot = 0; slot < BLOOM_AHEAD; slot += BLOOM_GROUP) {
		u64 hashes[BLOOM_GROUP];

#pragma GCC unroll 4
		for (size_t i = 0; i < BLOOM_GROUP; i++)
			hashes[i] = bloom_next_hash(stream, plain);
#pragma GCC unroll 4
		for (size_t i = 0; i < BLOOM_GROUP; i++) {
			results[slot + i] = bloom_answer(
				ops, stream->image, ring, slot + i, add, plain);
			bloom_fetch(stream, ring, slot + i, hashes[i], plain);
		}
	}
}

/* Handles all of @keys, hashing each BLOOM_AHEAD keys before its turn. */
static __always_inline void bloom_run(const struct bloom_block_ops ops,
				      const struct bloom_header *image,
				      struct bloom_keys keys, u8 *results,
				      bool add, bool plain)
{
	const size_t count = keys.count, ahead = min_t(u32, count, BLOOM_AHEAD);
	struct bloom_stream stream = {
		.image = image,
		.keys = keys,
		.words = bloom_stage_words(image, image->stages),
		.blocks = image->stages[0].blocks,
	};
	struct bloom_ring ring;
	size_t i;

	/* Or it is added up anew for each key. */
	OPTIMIZER_HIDE_VAR(stream.words);
	for (i = 0; i < ahead; i++)
		bloom_fetch(&stream, &ring, i, bloom_next_hash(&stream, plain),
			    plain);
	for (i = 0; i + BLOOM_AHEAD <= count - ahead; i += BLOOM_AHEAD)
		bloom_lap(ops, &stream, &ring, results + i, add, plain);
	for (; i < count; i++) {
		results[i] = bloom_answer(ops, image, &ring, i % BLOOM_AHEAD,
					  add, plain);
		if (i < count - ahead)
			bloom_fetch(&stream, &ring, i % BLOOM_AHEAD,
				    bloom_next_hash(&stream, plain), plain);
	}
}

/* Checks, or with room for them all adds, @keys. */
typedef void (*bloom_run_fn)(const struct bloom_header *image,
			     const struct bloom_keys *keys, u8 *results,
			     bool add);

#ifdef __KERNEL__
static inline bloom_run_fn bloom_vector_run(void)
{
	return NULL;
}
#else
/* The best that this CPU has, or NULL. */
bloom_run_fn bloom_vector_run(void);
#endif

#endif
