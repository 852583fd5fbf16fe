/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Testing filters through their public header: in files, and in a guest's kernel too. */
#ifndef SELFTESTS_LIB_PLACES_H
#define SELFTESTS_LIB_PLACES_H

#include "bloomctl_filter.h"
#include "kselftest_harness.h"
#include "testing.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define BATCH_MAX 600
#define SHORT_KEY_MAX 80
#define RATE 0.01

#define SUCCEEDS(call) ASSERT_EQ(call, 0) TH_LOG("%s", bloomctl_error())

typedef int (*batch_fn)(struct bloomctl_filter *, const struct bloomctl_keys *,
			uint8_t *, uint32_t *);

/* Three names to make filters under. */
struct place {
	const char *a, *b, *c;
};

static const struct place files = { "./a", "./b", "./c" };
static const struct place kernel = { "filters.a", "filters.b", "filters.c" };

static const struct bloomctl_filter_spec inexact[] = {
	{ .kind = BLOOMCTL_BLOOM, .hash = BLOOMCTL_HASH_FAST },
	{ .kind = BLOOMCTL_BLOOM, .hash = BLOOMCTL_HASH_SIPHASH },
	{ .kind = BLOOMCTL_BLOOM, .hash = BLOOMCTL_HASH_MURMUR3 },
	{ .kind = BLOOMCTL_COUNTING, .hash = BLOOMCTL_HASH_FAST },
	{ .kind = BLOOMCTL_COUNTING, .hash = BLOOMCTL_HASH_SIPHASH },
	{ .kind = BLOOMCTL_SCALABLE, .hash = BLOOMCTL_HASH_FAST },
	{ .kind = BLOOMCTL_SCALABLE, .hash = BLOOMCTL_HASH_SIPHASH },
};
static const struct bloomctl_filter_spec bitmap = { .kind = BLOOMCTL_BITMAP };
static const struct bloomctl_filter_spec tally = { .kind = BLOOMCTL_TALLY };

#define for_each_inexact(spec)                                  \
	for (const struct bloomctl_filter_spec *spec = inexact; \
	     spec < inexact + COUNT_OF(inexact); spec++)

static bool in_guest;
static uint64_t seed;

/* A guest is emulated, and has two places to go through. */
static inline uint32_t scaled(uint32_t count)
{
	return in_guest ? count / 50 : count;
}

static inline void wipe(const struct place *place)
{
	bloomctl_filter_destroy(place->a);
	bloomctl_filter_destroy(place->b);
	bloomctl_filter_destroy(place->c);
}

#define TEST_IN_PLACES(name)                                        \
	static void name##_in(struct __test_metadata *_metadata,    \
			      const struct place *place);           \
	TEST(name)                                                  \
	{                                                           \
		for (int i = 0; i <= in_guest; i++) {               \
			wipe(i ? &kernel : &files);                 \
			name##_in(_metadata, i ? &kernel : &files); \
			wipe(i ? &kernel : &files);                 \
		}                                                   \
	}                                                           \
	static void name##_in(struct __test_metadata *_metadata,    \
			      const struct place *place)

static inline void must(int err)
{
	need(!err, "# %s", bloomctl_error());
}

static inline struct bloomctl_filter *open_filter(const char *name, bool write)
{
	struct bloomctl_filter *filter = NULL;

	must(bloomctl_filter_open(name, write, &filter));
	return filter;
}

static inline struct bloomctl_filter *make(const char *name,
					   struct bloomctl_filter_spec spec)
{
	bloomctl_filter_destroy(name);
	must(bloomctl_filter_create(name, &spec));
	return open_filter(name, true);
}

static inline struct bloomctl_filter *make_like(const char *name,
						const char *model)
{
	bloomctl_filter_destroy(name);
	must(bloomctl_filter_create_like(name, model));
	return open_filter(name, true);
}

static inline void finish(struct bloomctl_filter *filter)
{
	must(bloomctl_filter_save(filter));
	bloomctl_filter_close(filter);
}

static inline struct bloomctl_filter_spec sized(
	struct bloomctl_filter_spec spec, uint64_t capacity, double rate)
{
	spec.capacity = capacity;
	spec.rate = rate;
	return spec;
}

/* A scalable filter must grow to take the @keys. */
static inline struct bloomctl_filter_spec to_hold(
	struct bloomctl_filter_spec spec, uint32_t keys, double rate)
{
	return sized(spec,
		     spec.kind == BLOOMCTL_SCALABLE ? keys / 30 + 1 : keys,
		     rate);
}

static inline struct bloomctl_filter_spec plain(enum bloomctl_kind kind,
						uint64_t capacity)
{
	return (struct bloomctl_filter_spec){ .kind = kind,
					      .capacity = capacity };
}

static inline struct bloomctl_filter_info info_of(struct bloomctl_filter *filter)
{
	struct bloomctl_filter_info info = {};

	must(bloomctl_filter_info(filter, true, &info));
	return info;
}

static inline int combine(struct bloomctl_filter *filter,
			  enum bloomctl_operation operation, const char *other)
{
	return bloomctl_filter_combine(filter, operation, &other, 1);
}

/* Returns the answer for one key, or the error. */
static inline int apply(batch_fn fn, struct bloomctl_filter *filter,
			const void *key, uint32_t size)
{
	const struct bloomctl_keys keys = { .bytes = key,
					    .size = size,
					    .count = 1 };
	uint8_t result = UINT8_MAX;

	return fn(filter, &keys, &result, NULL) ?: result;
}

static inline void random_bytes(uint64_t *random, uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i += sizeof(uint64_t)) {
		const uint64_t word = random_next(random);

		memcpy(bytes + i, &word,
		       size - i < sizeof(word) ? size - i : sizeof(word));
	}
}

/* Key number @id: the id, then bytes that follow from it. A @size of 0 varies. */
static inline uint32_t write_key(uint8_t *key, uint32_t id, uint32_t size)
{
	uint64_t random = seed << 32 | id;

	if (!size)
		size = sizeof(id) +
		       random_below(&random, SHORT_KEY_MAX - sizeof(id));
	memcpy(key, &id, sizeof(id));
	random_bytes(&random, key + sizeof(id), size - sizeof(id));
	return size;
}

struct ids {
	uint32_t first;
	uint32_t end;
	uint32_t key_size;
};

static inline struct ids ids(uint32_t first, uint32_t end)
{
	return (struct ids){ .first = first, .end = end };
}

/* Gives @fn the keys in batches of uneven sizes. Returns how many were present. */
static inline uint32_t pass(batch_fn fn, struct bloomctl_filter *filter,
			    struct ids range, uint8_t *answers)
{
	static uint8_t bytes[BATCH_MAX * SHORT_KEY_MAX];
	uint32_t ends[BATCH_MAX], present = 0;
	uint64_t random = seed + range.end;

	for (uint32_t id = range.first; id < range.end;) {
		const uint32_t most =
			1 + random_below(&random, id & 1 ? BATCH_MAX : 40);
		struct bloomctl_keys keys = { bytes,
					      range.key_size ? NULL : ends,
					      range.key_size, 0 };
		uint8_t results[BATCH_MAX];
		uint32_t end = 0, done = 0;

		while (keys.count < most && id < range.end) {
			end += write_key(bytes + end, id++, range.key_size);
			ends[keys.count++] = end;
		}
		memset(results, UINT8_MAX, sizeof(results));
		must(fn(filter, &keys, results, &done));
		need(done == keys.count, "# %u of %u keys were handled", done,
		     keys.count);
		for (uint32_t i = 0; i < keys.count; i++) {
			need(results[i] <= BLOOMCTL_MANY,
			     "# a result was not set");
			present += !!results[i];
			if (answers)
				*answers++ = results[i];
		}
	}
	return present;
}

static inline uint32_t add(struct bloomctl_filter *filter, struct ids range)
{
	return pass(bloomctl_filter_add, filter, range, NULL);
}

static inline uint32_t found(struct bloomctl_filter *filter, struct ids range)
{
	return pass(bloomctl_filter_check, filter, range, NULL);
}

/* Only tells a filter from one that says yes to anything: rates.c has the rates. */
static inline bool are_strangers(struct bloomctl_filter *filter,
				 struct ids range)
{
	return found(filter, range) < (range.end - range.first) * RATE * 3 + 10;
}

static inline int run_in_places(int argc, char **argv)
{
	in_guest = strlen(getenv("GUEST") ?: "");
	seed = strtoull(getenv("SEED") ?: "0", NULL, 0);
	need(!chdir(getenv("TMPDIR") ?: ""),
	     "# run this in the sandbox, which sets TMPDIR");
	return test_harness_run(argc, argv);
}

#endif
