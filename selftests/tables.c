// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The sort, the trie and the hashes on their own, harder than lists try them. */
#include <bloomctl.h>

#include "base/range.h"
#include "base/sort.h"
#include "bpf/hosts.h"
#include "datapath/buckets.h"
#include "datapath/trie.h"
#include "kselftest_harness.h"
#include "lib/scatter.h"
#include "store/key_list.h"

#define PAINTS 400

struct paint {
	uint128_t first;
	uint128_t last;
	uint32_t rule;
};

static int compare_records(const void *a, const void *b, void *size)
{
	for (size_t i = *(size_t *)size; i--;)
		if (((const uint8_t *)a)[i] != ((const uint8_t *)b)[i])
			return ((const uint8_t *)a)[i] -
			       ((const uint8_t *)b)[i];
	return 0;
}

/* Few of them, so that records tie on some words and on all. */
static uint32_t sparse_bits(uint64_t *random)
{
	uint32_t bits = 0;

	for (uint32_t count = random_below(random, 12); count; count--)
		bits |= 1U << random_below(random, 32);
	return bits;
}

TEST(sort_agrees_with_qsort)
{
	uint64_t random = 1;

	for (int round = 0; round < 300; round++) {
		size_t size = sizeof(uint32_t) *
			      (1 + random_below(&random, RECORD_MAX_WORDS));
		size_t count = random_below(&random,
					    1U << random_below(&random, 15)),
		       kept = 0;
		const uint32_t varying = sparse_bits(&random);
		char *got = calloc(count + 1, size),
		     *want = calloc(count + 1, size);

		for (size_t i = 0; i < count * size / sizeof(uint32_t); i++)
			((uint32_t *)got)[i] = random_next(&random) & varying;
		memcpy(want, got, count * size);
		qsort_r(want, count, size, compare_records, &size);
		for (size_t i = 0; i < count; i++)
			if (!kept || memcmp(want + (kept - 1) * size,
					    want + i * size, size) != 0)
				memmove(want + kept++ * size, want + i * size,
					size);

		EXPECT_EQ(records_sort(got, &count, size), 0);
		EXPECT_EQ(count, kept);
		EXPECT_EQ(memcmp(got, want, kept * size), 0);
		free(got);
		free(want);
	}
}

struct numbered {
	struct entry_key key;
	uint32_t number;
};

/* By key, and then the highest number first. */
static int compare_numbered(const void *left, const void *right)
{
	const struct numbered *a = left, *b = right;

	return memcmp(a->key.bytes, b->key.bytes, ENTRY_KEY_MAX) ?:
		       (int)a->key.size - (int)b->key.size	 ?:
		       (int)b->number - (int)a->number;
}

/* Mostly zeros, so that keys repeat, and differ late or only in their size. */
static struct numbered sparse_key(uint64_t *random)
{
	struct numbered made = { .key.size = random_below(random, 40),
				 .number = random_below(random, 5) };

	if (made.key.size)
		made.key.bytes[random_below(random, made.key.size)] =
			random_below(random, 3) * 127;
	return made;
}

TEST(keys_sort_and_keep_their_highest_number)
{
	enum { COUNT = 5000 };
	static struct numbered want[COUNT];
	struct key_list keys __vec = {};
	struct numbered got = {};
	uint64_t random = 1;
	size_t at = 0;

	for (size_t i = 0; i < COUNT; i++) {
		want[i] = sparse_key(&random);
		ASSERT_EQ(key_list_push(&keys, want[i].key.bytes,
					want[i].key.size, want[i].number),
			  0);
	}
	qsort(want, COUNT, sizeof(*want), compare_numbered);
	ASSERT_EQ(key_list_sort(&keys), 0);
	ASSERT_EQ(key_list_sort_by_number(&keys), 0);
	for (uint32_t number = 0; number < 5; number++) {
		for (size_t i = 0; i < COUNT; i++) {
			if (want[i].number != number ||
			    (i && !memcmp(&want[i - 1].key, &want[i].key,
					  sizeof(got.key))))
				continue;
			got = (struct numbered){};
			ASSERT_TRUE(key_list_next(&keys, &at, &got.key,
						  &got.number));
			ASSERT_EQ(compare_numbered(&got, &want[i]), 0);
		}
	}
	EXPECT_EQ(at, keys.len);
}

static uint32_t painted(const struct paint *paints, int count,
			uint128_t address)
{
	while (count--)
		if (paints[count].first <= address &&
		    address <= paints[count].last)
			return paints[count].rule;
	return RULE_NONE;
}

/* Near one point at every scale, which makes the deepest tries there are. */
static struct paint random_paint(uint64_t *random, uint128_t centre,
				 uint32_t bits, uint32_t rules)
{
	const uint128_t tail = mask_of(128 - bits);
	const uint128_t a = centre ^
			    (random_wide(random) &
			     mask_of(128 - random_below(random, bits + 1)));
	const uint128_t b =
		a ^
		(random_wide(random) &
		 mask_of(128 - bits +
			 random_below(random, 1 + random_below(random, bits))));

	return (struct paint){ (a < b ? a : b) & ~tail, (a < b ? b : a) | tail,
			       random_below(random, rules) };
}

static int apply(struct image *image, uint32_t family,
		 const struct paint *paint)
{
	struct steps steps __vec = {};
	int err = steps_set(&steps, 0, STEP_CLEAR);

	err = err ?: steps_set(&steps, paint->first, paint->rule);
	err = err ?: steps_end(&steps, paint->last);
	err = err ?: trie_assign(image, family, &steps);
	image_publish(image);
	return err;
}

static int count_wrong(const struct image *image, uint32_t family,
		       const struct paint *paints, int count)
{
	const uint128_t tail = mask_of(128 - family_bits(family));
	int wrong = 0;

	for (int i = 0; i < 4 * count; i++) {
		const struct paint *paint = &paints[i / 4];
		const uint128_t edges[] = { paint->first - 1, paint->first,
					    paint->last, paint->last + 1 };
		const uint128_t address = edges[i % 4] & ~tail;

		wrong += trie_rule(image, family, address) !=
			 painted(paints, count, address);
	}
	return wrong;
}

TEST(trie_keeps_what_was_painted)
{
	struct paint paints[PAINTS];
	uint64_t random = 2;

	for (uint32_t round = 0; round < 120; round++) {
		const uint128_t centres[] = { 0, mask_of(128),
					      random_wide(&random) };
		const uint32_t rules = round % 5 ? 4 : REF_INDEX_MASK;
		const uint32_t family = round % 2;
		struct image image = {};

		ASSERT_EQ(image_allocate(&image, HEADER_CELLS), 0);
		for (int i = 0; i < PAINTS; i++) {
			paints[i] = random_paint(&random, centres[round % 3],
						 family_bits(family), rules);
			ASSERT_EQ(apply(&image, family, &paints[i]), 0);
			if (i < 20 || i % 40 == 39)
				ASSERT_EQ(count_wrong(&image, family, paints,
						      i + 1),
					  0);
		}
		image_free(&image);
	}
}

/* The refusal comes first, so this needs no memory. */
TEST(hashes_stop_at_512_mib)
{
	struct image image = { .hosts.len = (1 << 26) - 2 };

	EXPECT_EQ(image_allocate_hosts(&image, 2), -E2BIG);
	EXPECT_NE(strstr(bloomctl_error(), "512 MiB"), NULL);
}

FIXTURE(hashes)
{
	struct verdicts verdicts;
	struct host_values hosts; /* building takes those of @verdicts away */
	struct image image;
};

FIXTURE_SETUP(hashes)
{
	uint32_t cursor = 0;

	memset(self, 0, sizeof(*self));
	for (uint32_t i = 0; i < 1200000; i++) {
		const struct host_value host = {
			i % 6 ? 49 : 1 + i % (RULE_SPARED + 50),
			scatter_next(&cursor)
		};

		ASSERT_EQ(vec_push(&self->verdicts.hosts, host), 0);
	}
	ASSERT_EQ(vec_sort(&self->verdicts.hosts), 0);
	ASSERT_EQ(steps_set(&self->verdicts.steps, 0, RULE_NONE), 0);
	ASSERT_EQ(image_allocate(&self->image, HEADER_CELLS), 0);
}

FIXTURE_TEARDOWN(hashes)
{
	verdicts_free(&self->verdicts);
	vec_free(&self->hosts);
	image_free(&self->image);
}

static int build(FIXTURE_DATA(hashes) * self)
{
	struct verdicts *verdicts = &self->verdicts;
	int err;

	err = vec_append(&self->hosts, verdicts->hosts.at, verdicts->hosts.len);
	err = err ?: buckets_build(&self->image, verdicts);
	err = err ?: trie_assign(&self->image, FAMILY_V4, &verdicts->steps);
	image_publish(&self->image);
	return err;
}

static uint32_t rule_on(const struct image *image, uint32_t address)
{
	return rule_or_else(hosts_lookup(image->hosts.at, image_shape(image),
					 address, 0),
			    table_lookup4(image->cells.at, address));
}

TEST_F_TIMEOUT(hashes, lose_no_host_and_leave_few_to_the_trie, 300)
{
	uint64_t wrong = 0;

	vec_for_each(host, &self->verdicts.hosts)
		host->value = 1 + host->address % RULE_SPARED;
	ASSERT_EQ(build(self), 0);
	EXPECT_EQ(image_shape(&self->image)->flags, 0);
	EXPECT_EQ(image_shape(&self->image)->crowd_rule, RULE_NONE);
	EXPECT_LT(self->verdicts.steps.len, 200);
	vec_for_each(host, &self->hosts)
		wrong += rule_on(&self->image, host->address) != host->value;
	EXPECT_EQ(wrong, 0);
}

/* A slot holds only part of an address, so try every address of a /4. */
TEST_F_TIMEOUT(hashes, confuse_no_two_addresses, 300)
{
	const struct host_values *hosts = &self->hosts;
	uint64_t wrong = 0;
	size_t next = 0;

	ASSERT_EQ(build(self), 0);
	ASSERT_EQ(image_shape(&self->image)->crowd_rule, 49);

	for (uint64_t address = 0; address < 1U << 28; address++) {
		const bool listed = next < hosts->len &&
				    hosts->at[next].address == address;

		wrong += rule_on(&self->image, address) !=
			 (listed ? hosts->at[next++].value : RULE_NONE);
	}
	EXPECT_EQ(wrong, 0);
}

TEST_HARNESS_MAIN
