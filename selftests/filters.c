// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Filters of any kind: their specs, copies, files, readers, writers and keys. */
#include <fcntl.h>
#include <sys/stat.h>

#include "lib/places.h"

static int stop_at_once(void *context, uint32_t value, uint32_t count)
{
	return 40 + ++*(int *)context;
}

TEST_IN_PLACES(bad_specs_are_refused)
{
	static const struct bloomctl_filter_spec specs[] = {
		{ .kind = BLOOMCTL_TALLY + 1, .capacity = 10 },
		{ .kind = BLOOMCTL_BLOOM,
		  .capacity = 10,
		  .hash = BLOOMCTL_HASH_MURMUR3 + 1 },
		{ .kind = BLOOMCTL_BLOOM, .capacity = 10, .rate = 0.6 },
		{ .kind = BLOOMCTL_BLOOM, .capacity = 10, .rate = -0.1 },
		{ .kind = BLOOMCTL_BLOOM, .capacity = 10, .rate = 1e-12 },
		{ .kind = BLOOMCTL_BLOOM,
		  .capacity = 10,
		  .rate = __builtin_nan("") },
		{ .kind = BLOOMCTL_BLOOM, .capacity = UINT64_MAX },
		{ .kind = BLOOMCTL_COUNTING,
		  .capacity = 10,
		  .hash = BLOOMCTL_HASH_MURMUR3 },
		{ .kind = BLOOMCTL_SCALABLE, .hash = BLOOMCTL_HASH_MURMUR3 },
		{ .kind = BLOOMCTL_BITMAP, .rate = 0.01 },
		{ .kind = BLOOMCTL_TALLY, .capacity = 10 },
	};
	struct bloomctl_filter *filter = NULL;

	for (size_t i = 0; i < COUNT_OF(specs); i++)
		ASSERT_EQ(bloomctl_filter_create(place->a, &specs[i]), -EINVAL);
	EXPECT_EQ(bloomctl_filter_open(place->a, false, &filter), -ENOENT);
}

TEST_IN_PLACES(defaults_follow_the_capacity)
{
	struct bloomctl_filter *a =
		make(place->a, plain(BLOOMCTL_KIND_DEFAULT, 0));
	struct bloomctl_filter *b =
		make(place->b, plain(BLOOMCTL_KIND_DEFAULT, 10));

	EXPECT_EQ(info_of(a).spec.kind, BLOOMCTL_SCALABLE);
	EXPECT_EQ(info_of(b).spec.kind, BLOOMCTL_BLOOM);
	EXPECT_TRUE(info_of(b).spec.rate > 0.00999 &&
		    info_of(b).spec.rate < 0.01001);
	EXPECT_EQ(info_of(b).id != 0, place == &kernel);
	bloomctl_filter_close(a);
	bloomctl_filter_close(b);
}

TEST_IN_PLACES(misuse_is_refused)
{
	struct bloomctl_filter *filter =
		make(place->a, plain(BLOOMCTL_BLOOM, 10));
	const struct bloomctl_keys mixed = { "aaaabbbbcc",
					     (uint32_t[]){ 4, 8, 10 }, 0, 3 };
	const struct bloomctl_keys backward = { "aaaabbbb",
						(uint32_t[]){ 8, 4 }, 0, 2 };
	uint32_t done = 0;
	int visits = 0;

	EXPECT_EQ(bloomctl_filter_create(place->a, &bitmap), -EEXIST);
	EXPECT_EQ(bloomctl_filter_create_like(place->c, place->b), -ENOENT);
	EXPECT_EQ(bloomctl_filter_copy(place->b, place->c,
				       BLOOMCTL_FORMAT_NATIVE),
		  -ENOENT);
	EXPECT_EQ(bloomctl_filter_destroy(place->b), -ENOENT);
	EXPECT_EQ(apply(bloomctl_filter_delete, filter, "key", 3), -EOPNOTSUPP);
	EXPECT_EQ(bloomctl_filter_iterate(filter, stop_at_once, &visits),
		  -EOPNOTSUPP);
	EXPECT_EQ(bloomctl_filter_add(filter, &backward, NULL, NULL), -EINVAL);
	EXPECT_EQ(bloomctl_filter_check(filter, &backward, NULL, NULL),
		  -EINVAL);
	bloomctl_filter_close(filter);

	filter = make(place->b, bitmap);
	EXPECT_EQ(bloomctl_filter_add(filter, &mixed, NULL, &done), -EDOM);
	EXPECT_EQ(done, 2);
	EXPECT_EQ(bloomctl_filter_test(filter, "cc", 2), -EDOM);
	EXPECT_EQ(bloomctl_filter_iterate(filter, stop_at_once, &visits), 41);
	finish(filter);

	filter = open_filter(place->b, false);
	EXPECT_EQ(apply(bloomctl_filter_add, filter, "cccc", 4), -EBADF);
	EXPECT_EQ(apply(bloomctl_filter_delete, filter, "aaaa", 4), -EBADF);
	EXPECT_EQ(bloomctl_filter_clear(filter), -EBADF);
	EXPECT_EQ(combine(filter, BLOOMCTL_SUBTRACT, place->b), -EBADF);
	EXPECT_EQ(info_of(filter).count, 2);
	bloomctl_filter_close(filter);
}

struct contents {
	uint8_t *bytes;
	size_t size;
};

static struct contents read_file(const char *path)
{
	const int fd = open(path, O_RDONLY);
	struct contents file;
	struct stat status = {};

	need(fd >= 0 && !fstat(fd, &status), "# cannot open %s", path);
	file = (struct contents){ calloc(status.st_size + 1, 1),
				  status.st_size };
	if (!file.bytes)
		abort();
	need(read(fd, file.bytes, file.size) == file.size, "# cannot read %s",
	     path);
	close(fd);
	return file;
}

static bool same_files(const char *a, const char *b)
{
	const struct contents first = read_file(a), second = read_file(b);
	const bool same = first.size == second.size &&
			  !memcmp(first.bytes, second.bytes, first.size);

	free(first.bytes);
	free(second.bytes);
	return same;
}

static void try_copy(struct __test_metadata *_metadata,
		     const struct place *place,
		     struct bloomctl_filter_spec spec, uint32_t count,
		     uint32_t key_size)
{
	const struct ids members = { 0, count, key_size },
			 all = { 0, 2 * count, key_size };
	struct bloomctl_filter *twins[2] = { make("./original", spec) };
	uint8_t *answers[2] = { calloc(count, 3), calloc(count, 3) };

	if (!answers[0] || !answers[1])
		abort();
	add(twins[0], (struct ids){ 0, count / 3, key_size });
	SUCCEEDS(bloomctl_filter_save(twins[0]));
	bloomctl_filter_destroy(place->a);
	SUCCEEDS(bloomctl_filter_copy("./original", place->a,
				      BLOOMCTL_FORMAT_NATIVE));
	twins[1] = open_filter(place->a, true);
	for (int i = 0; i < 2; i++) {
		pass(bloomctl_filter_add, twins[i], members, answers[i]);
		EXPECT_GE(pass(bloomctl_filter_check, twins[i], all,
			       answers[i] + count),
			  count);
		finish(twins[i]);
	}
	EXPECT_EQ(memcmp(answers[0], answers[1], 3 * count), 0);
	SUCCEEDS(bloomctl_filter_copy(place->a, "./exported",
				      BLOOMCTL_FORMAT_NATIVE));
	EXPECT_TRUE(same_files("original", "exported"));
	free(answers[0]);
	free(answers[1]);
}

/* The kernel has scalar code and the library vector code, for the same bits. */
TEST_IN_PLACES(a_copy_stays_identical_through_the_same_changes)
{
	const uint32_t count = scaled(50000);

	for_each_inexact(spec) {
		try_copy(_metadata, place, to_hold(*spec, count, 0.05), count,
			 0);
		try_copy(_metadata, place, to_hold(*spec, count, 1e-6), count,
			 8);
	}
	try_copy(_metadata, place, bitmap, count, sizeof(uint32_t));
	try_copy(_metadata, place, tally, count, sizeof(uint32_t));
}

TEST_IN_PLACES(a_reader_follows_the_kernel_but_keeps_its_file)
{
	struct bloomctl_filter *writer =
		make(place->a, sized(plain(BLOOMCTL_SCALABLE, 0), 10, 1e-9));
	struct bloomctl_filter *reader = open_filter(place->a, false);
	const bool live = place == &kernel;

	for (uint32_t end = 5; end < 5000; end *= 3) {
		add(writer, ids(0, end));
		SUCCEEDS(bloomctl_filter_save(writer));
		EXPECT_EQ(found(reader, ids(0, end)), live ? end : 0);
	}
	bloomctl_filter_close(writer);
	bloomctl_filter_close(reader);
	reader = open_filter(place->a, false);

	writer = make(place->b, sized(plain(BLOOMCTL_COUNTING, 0), 100, 1e-9));
	add(writer, ids(9000, 9100));
	finish(writer);
	SUCCEEDS(bloomctl_filter_copy(place->b, place->a,
				      BLOOMCTL_FORMAT_NATIVE));
	EXPECT_EQ(found(reader, ids(0, 100)), live ? 0 : 100);
	EXPECT_EQ(found(reader, ids(9000, 9100)), live ? 100 : 0);

	SUCCEEDS(bloomctl_filter_destroy(place->a));
	EXPECT_EQ(bloomctl_filter_test(reader, "key", 3), live ? -EIDRM : 0);
	bloomctl_filter_close(reader);
}

TEST_IN_PLACES(concurrent_writers_lose_no_key)
{
	const uint32_t writers = 4, each = scaled(20000);
	struct bloomctl_filter *filter;
	int status;

	finish(make(place->a, plain(BLOOMCTL_SCALABLE, 10)));
	for (uint32_t i = 0; i < writers; i++) {
		if (fork())
			continue;
		for (uint32_t first = i * each; first < (i + 1) * each;
		     first += each / 4) {
			filter = open_filter(place->a, true);
			add(filter, ids(first, first + each / 4));
			finish(filter);
		}
		_exit(0);
	}
	while (wait(&status) > 0)
		EXPECT_EQ(status, 0);
	filter = open_filter(place->a, false);
	EXPECT_EQ(found(filter, ids(0, writers * each)), writers * each);
	bloomctl_filter_close(filter);
}

TEST(closing_a_file_drops_what_was_not_saved)
{
	struct bloomctl_filter *filter =
		make(files.a, plain(BLOOMCTL_BLOOM, 100));

	add(filter, ids(0, 100));
	bloomctl_filter_close(filter);
	filter = open_filter(files.a, false);
	EXPECT_EQ(found(filter, ids(0, 100)), 0);
	bloomctl_filter_close(filter);
}

static int open_as_file(const uint8_t *bytes, size_t size)
{
	const int fd = open("damaged", O_WRONLY | O_CREAT | O_TRUNC, 0600);
	struct bloomctl_filter *filter = NULL;
	int err;

	need(write(fd, bytes, size) == size && !close(fd), "# cannot write");
	err = bloomctl_filter_open("./damaged", false, &filter);
	if (!err)
		bloomctl_filter_close(filter);
	return err;
}

TEST(a_damaged_file_is_refused)
{
	struct bloomctl_filter *filter =
		make(files.a, plain(BLOOMCTL_BLOOM, 500));
	const size_t stride = in_guest ? 97 : 1, version_at = 8;
	uint64_t random = seed;
	struct contents file;

	add(filter, ids(0, 500));
	finish(filter);
	file = read_file(files.a);
	need(file.size > version_at, "the file is too short");
	SUCCEEDS(open_as_file(file.bytes, file.size));
	for (size_t at = 0; at < file.size; at += stride) {
		const uint8_t flip = 1 << random_below(&random, 8);

		file.bytes[at] ^= flip;
		ASSERT_LT(open_as_file(file.bytes, file.size), 0)
		TH_LOG("byte %zu", at);
		file.bytes[at] ^= flip;
		ASSERT_EQ(open_as_file(file.bytes, at), -EBADMSG);
	}
	EXPECT_EQ(open_as_file(file.bytes, file.size + 1), -EBADMSG);
	file.bytes[version_at]++;
	EXPECT_LT(open_as_file(file.bytes, file.size), 0);
	EXPECT_NE(strstr(bloomctl_error(), "upgrade"), NULL);
	free(file.bytes);
}

/* Fields whose bytes could pass for each other, or for a tag or a length. */
static void append_field(struct bloomctl_key *key, uint32_t which)
{
	static const int64_t integers[] = { 0, 1, 'a', -1, 1LL << 32 };
	static const char *const strings[] = { "", "a", "aa", "\1", "\2", "\3" };
	static const uint8_t zeros[8];

	if (which < 5)
		must(bloomctl_key_integer(key, integers[which]));
	else if (which < 11)
		must(bloomctl_key_string(key, strings[which - 5]));
	else if (which < 17)
		must(bloomctl_key_bytes(key, strings[which - 11],
					strlen(strings[which - 11])));
	else
		must(bloomctl_key_bytes(key, zeros, 1 << (which - 17)));
}

#define FIELDS 21
#define SEQUENCES (1 + FIELDS + FIELDS * FIELDS + FIELDS * FIELDS * FIELDS)
#define COMPOSITE_MAX 64

static int compare_composites(const void *a, const void *b)
{
	return memcmp(a, b, COMPOSITE_MAX);
}

TEST(composite_keys_are_unambiguous)
{
	static uint8_t keys[SEQUENCES][COMPOSITE_MAX];
	static struct bloomctl_key key;

	for (uint32_t sequence = 0; sequence < SEQUENCES; sequence++) {
		key.size = 0;
		for (uint32_t rest = sequence; rest--; rest /= FIELDS)
			append_field(&key, rest % FIELDS);
		ASSERT_LT(key.size, COMPOSITE_MAX);
		keys[sequence][0] = key.size;
		memcpy(&keys[sequence][1], key.bytes, key.size);
	}
	qsort(keys, SEQUENCES, COMPOSITE_MAX, compare_composites);
	for (uint32_t i = 1; i < SEQUENCES; i++)
		ASSERT_NE(compare_composites(keys[i - 1], keys[i]), 0);

	key.size = 0;
	EXPECT_EQ(bloomctl_key_bytes(&key, keys, BLOOMCTL_KEY_MAX), -E2BIG);
	EXPECT_EQ(bloomctl_key_bytes(&key, keys, SIZE_MAX), -E2BIG);
	EXPECT_EQ(key.size, 0);
	SUCCEEDS(bloomctl_key_bytes(&key, keys, BLOOMCTL_KEY_MAX - 8));
	EXPECT_EQ(bloomctl_key_integer(&key, INT64_MIN), -E2BIG);
	EXPECT_EQ(bloomctl_key_string(&key, "too long"), -E2BIG);
}

int main(int argc, char **argv)
{
	return run_in_places(argc, argv);
}
