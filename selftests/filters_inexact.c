// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Bloom, counting and scalable filters lose no key. */
#include "lib/places.h"

TEST_IN_PLACES(no_key_is_lost)
{
	const uint32_t count = scaled(100000);

	for_each_inexact(spec) {
		struct bloomctl_filter *filter =
			make(place->a, to_hold(*spec, count, RATE));

		EXPECT_EQ(found(filter, ids(0, count)), 0);
		EXPECT_LT(add(filter, ids(0, count)), count / 30);
		EXPECT_EQ(add(filter, ids(0, count / 2)), count / 2);
		finish(filter);

		filter = open_filter(place->a, true);
		EXPECT_EQ(found(filter, ids(0, count)), count);
		EXPECT_TRUE(are_strangers(filter, ids(count, 2 * count)));
		EXPECT_LE(info_of(filter).count, count * 1.1);
		EXPECT_GE(info_of(filter).count, count * 0.9);
		EXPECT_EQ(info_of(filter).stages > 1,
			  spec->kind == BLOOMCTL_SCALABLE);
		SUCCEEDS(bloomctl_filter_clear(filter));
		EXPECT_EQ(found(filter, ids(0, count)), 0);
		EXPECT_EQ(info_of(filter).count, 0);
		bloomctl_filter_close(filter);
	}
}

TEST_IN_PLACES(adding_sees_earlier_keys_of_its_batch)
{
	uint64_t values[256];
	const struct bloomctl_keys keys = { values, NULL, sizeof(*values),
					    COUNT_OF(values) };
	uint8_t results[COUNT_OF(values)];

	for_each_inexact(spec) {
		struct bloomctl_filter *filter =
			make(place->a, to_hold(*spec, 1000, 1e-9));
		uint64_t random = seed, seen = 0;

		for (size_t i = 0; i < COUNT_OF(values); i++)
			values[i] = random_below(&random, i / 4 + 1);
		SUCCEEDS(bloomctl_filter_add(filter, &keys, results, NULL));
		for (size_t i = 0; i < COUNT_OF(values); i++) {
			ASSERT_EQ(results[i], seen >> values[i] & 1);
			seen |= 1ULL << values[i];
		}
		bloomctl_filter_close(filter);
	}
}

/* Counts the keys whose answer alone is not their answer in a batch. */
static uint32_t disagreements(struct bloomctl_filter *filter, struct ids range)
{
	uint8_t *answers = calloc(range.end, 1), key[SHORT_KEY_MAX];
	uint32_t count = 0;

	if (!answers)
		abort();
	pass(bloomctl_filter_check, filter, range, answers);
	for (uint32_t id = range.first; id < range.end; id++)
		count += bloomctl_filter_test(filter, key,
					      write_key(key, id,
							range.key_size)) !=
			 answers[id - range.first];
	free(answers);
	return count;
}

/* Batches take vector paths, which differ by the size of the keys and the rate. */
TEST_IN_PLACES(batches_agree_with_single_keys)
{
	static const uint32_t sizes[] = { 0,  4,  8,  24, 5,  7,  9,
					  15, 16, 17, 32, 33, 64, 65 };
	static const double rates[] = { 0.2, 1e-6 };
	const uint32_t count = scaled(5000);

	for_each_inexact(spec) {
		for (size_t i = 0; i < (in_guest ? 4 : COUNT_OF(sizes)) * 2;
		     i++) {
			struct bloomctl_filter *filter = make(
				place->a, to_hold(*spec, count, rates[i % 2]));
			const uint32_t size = sizes[i / 2];
			uint8_t key[SHORT_KEY_MAX];

			add(filter, (struct ids){ 0, count / 2, size });
			for (uint32_t id = count / 2; id < count; id++)
				ASSERT_GE(apply(bloomctl_filter_add, filter,
						key, write_key(key, id, size)),
					  0);
			EXPECT_EQ(found(filter, (struct ids){ 0, count, size }),
				  count);
			EXPECT_EQ(disagreements(filter,
						(struct ids){ 0, 3 * count,
							      size }),
				  0);
			bloomctl_filter_close(filter);
		}
	}
}

/* Keys end where the mapping does, so that reading past one is a crash. */
TEST_IN_PLACES(every_byte_of_every_key_size_counts)
{
	const size_t room = 16 * BLOOMCTL_KEY_MAX;
	uint8_t *pages = mmap(NULL, 2 * room, PROT_READ | PROT_WRITE,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	ASSERT_NE(pages, MAP_FAILED);
	ASSERT_EQ(mprotect(pages + room, room, PROT_NONE), 0);
	for_each_inexact(spec) {
		struct bloomctl_filter *filter =
			make(place->a, sized(*spec, 20000, 1e-9));
		const uint32_t stride = in_guest ? 128 : 1;
		uint64_t random = seed;

		/* All zeros, so that only their sizes tell them apart. */
		for (uint32_t size = 0; size <= BLOOMCTL_KEY_MAX;
		     size += size < 128 ? 1 : stride) {
			uint8_t *key = pages + room - size;

			ASSERT_EQ(apply(bloomctl_filter_add, filter, key, size),
				  0);
			ASSERT_EQ(apply(bloomctl_filter_check, filter, key,
					size),
				  1);
			ASSERT_EQ(bloomctl_filter_test(filter, key, size), 1);
			for (uint32_t i = 0;
			     i < (size < 128 && !in_guest ? size : !!size);
			     i++) {
				uint8_t *byte =
					key +
					(i ?: random_below(&random, size));

				*byte = 1 << random_below(&random, 8);
				ASSERT_EQ(bloomctl_filter_test(filter, key,
							       size),
					  0);
				*byte = 0;
			}
		}
		EXPECT_EQ(apply(bloomctl_filter_add, filter, pages,
				BLOOMCTL_KEY_MAX + 1),
			  -E2BIG);
		EXPECT_EQ(apply(bloomctl_filter_check, filter, pages,
				BLOOMCTL_KEY_MAX + 1),
			  -E2BIG);
		EXPECT_EQ(bloomctl_filter_test(filter, pages,
					       BLOOMCTL_KEY_MAX + 1),
			  -E2BIG);
		bloomctl_filter_close(filter);
	}
	munmap(pages, 2 * room);
}

TEST_IN_PLACES(counting_forgets_what_is_deleted)
{
	const uint32_t count = scaled(100000), half = count / 2;
	struct bloomctl_filter *filter =
		make(place->a, plain(BLOOMCTL_COUNTING, count));

	add(filter, ids(0, count));
	add(filter, ids(0, 100));
	EXPECT_EQ(pass(bloomctl_filter_delete, filter, ids(0, half), NULL),
		  half);
	EXPECT_EQ(found(filter, ids(0, 100)), 100);
	EXPECT_TRUE(are_strangers(filter, ids(100, half)));
	EXPECT_EQ(found(filter, ids(half, count)), half);
	/* The room that they took is free again. */
	add(filter, ids(count, count + half * 9 / 10));
	EXPECT_EQ(found(filter, ids(half, count)), half);
	bloomctl_filter_close(filter);
}

/* The filter is so small that the keys share counters, and those overflow. */
TEST_IN_PLACES(saturated_counters_lose_no_key)
{
	struct bloomctl_filter *filter =
		make(place->a, sized(plain(BLOOMCTL_COUNTING, 0), 64, 0.3));
	uint32_t copies[48] = {};
	uint64_t random = seed;

	for (uint32_t step = 0; step < scaled(10000); step++) {
		const uint32_t id = random_below(&random, COUNT_OF(copies));
		const bool adding = !copies[id] ||
				    random_below(&random, 3) == 0;
		uint32_t times = 1 + random_below(&random, id < 3 ? 300 : 4);

		for (; times && (adding || copies[id]); times--) {
			const int answer = apply(adding ?
							 bloomctl_filter_add :
							 bloomctl_filter_delete,
						 filter, &id, sizeof(id));

			ASSERT_GE(answer, !!copies[id]);
			copies[id] += adding ? 1 : -1;
		}
		for (uint32_t i = 0; i < COUNT_OF(copies); i++)
			ASSERT_GE(bloomctl_filter_test(filter, &i, sizeof(i)),
				  !!copies[i]);
	}
	bloomctl_filter_close(filter);
}

TEST_IN_PLACES(a_full_filter_refuses_new_keys)
{
	uint32_t values[2000], done = 0;
	const struct bloomctl_keys keys = { values, NULL, sizeof(*values),
					    COUNT_OF(values) };

	for (uint32_t i = 0; i < COUNT_OF(values); i++)
		values[i] = i;
	for_each_inexact(spec) {
		struct bloomctl_filter *filter;

		if (spec->kind == BLOOMCTL_SCALABLE)
			continue;
		filter = make(place->a, sized(*spec, 1000, RATE));
		ASSERT_EQ(bloomctl_filter_add(filter, &keys, NULL, &done),
			  -ENOSPC);
		EXPECT_NE(strstr(bloomctl_error(), "scalable"), NULL);
		ASSERT_GE(done, 1000);
		ASSERT_LT(done, 1250);
		EXPECT_EQ(bloomctl_filter_test(filter, &done, sizeof(done)), 0);
		EXPECT_EQ(add(filter, (struct ids){ 0, done, sizeof(done) }),
			  done);
		bloomctl_filter_close(filter);
	}
}

TEST_IN_PLACES(inexact_filters_unite_and_intersect)
{
	const uint32_t n = scaled(20000);

	for_each_inexact(spec) {
		struct bloomctl_filter *a =
			make(place->a, sized(*spec, 4 * n, RATE));
		struct bloomctl_filter *b = make_like(place->b, place->a);
		struct bloomctl_filter *c = make_like(place->c, place->a);
		const char *const both[] = { place->a, place->b };

		add(a, ids(0, 2 * n));
		add(b, ids(n, 3 * n));
		finish(a);
		finish(b);
		SUCCEEDS(bloomctl_filter_combine(c, BLOOMCTL_UNION, both, 2));
		EXPECT_EQ(found(c, ids(0, 3 * n)), 3 * n);
		EXPECT_TRUE(are_strangers(c, ids(3 * n, 5 * n)));
		EXPECT_GT(info_of(c).count, 2.7 * n);
		EXPECT_LT(info_of(c).count, 3.3 * n);

		SUCCEEDS(bloomctl_filter_combine(c, BLOOMCTL_INTERSECT, both,
						 2));
		EXPECT_EQ(found(c, ids(n, 2 * n)), n);
		EXPECT_TRUE(are_strangers(c, ids(0, n)));
		EXPECT_TRUE(are_strangers(c, ids(2 * n, 3 * n)));
		EXPECT_EQ(combine(c, BLOOMCTL_SUBTRACT, place->a), -EOPNOTSUPP);
		bloomctl_filter_close(c);
	}
}

TEST_IN_PLACES(a_refused_union_changes_nothing)
{
	struct bloomctl_filter *a = make(place->a, plain(BLOOMCTL_BLOOM, 1000));
	struct bloomctl_filter *b = make_like(place->b, place->a);
	const char *const both[] = { place->b, place->c };

	add(a, ids(0, 500));
	add(b, ids(1000, 1300));
	must(bloomctl_filter_save(b));
	EXPECT_EQ(bloomctl_filter_combine(a, BLOOMCTL_UNION, both, 2), -ENOENT);
	/* Equal but for its secret. */
	finish(make(place->c, plain(BLOOMCTL_BLOOM, 1000)));
	EXPECT_EQ(bloomctl_filter_combine(a, BLOOMCTL_UNION, both, 2), -EXDEV);
	finish(make(place->c, bitmap));
	EXPECT_EQ(bloomctl_filter_combine(a, BLOOMCTL_UNION, both, 2), -EXDEV);
	add(b, ids(1300, 2000));
	finish(b);
	EXPECT_EQ(combine(a, BLOOMCTL_UNION, place->b), -ENOSPC);
	EXPECT_EQ(combine(a, 0, place->b), -EINVAL);

	EXPECT_EQ(found(a, ids(0, 500)), 500);
	EXPECT_TRUE(are_strangers(a, ids(1000, 2000)));
	bloomctl_filter_close(a);
}

int main(int argc, char **argv)
{
	return run_in_places(argc, argv);
}
