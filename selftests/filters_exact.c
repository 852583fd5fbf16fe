// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Bitmaps and tallies against a model. */
#include "lib/places.h"

/* The oracle of an exact filter: a count for each of some ascending values. */
struct model {
	uint32_t size;
	uint32_t most; /* that a count can be */
	uint32_t *values;
	uint8_t *counts;
	uint32_t visited;
};

/* Runs of neighbours and lone values, from 0 up to the last value of all. */
static struct model make_model(enum bloomctl_kind kind, uint32_t size,
			       uint32_t run)
{
	const struct model model = {
		.size = size,
		.most = kind == BLOOMCTL_TALLY ? BLOOMCTL_MANY : 1,
		.values = calloc(size, sizeof(uint32_t)),
		.counts = calloc(size, 1),
	};
	const uint32_t gap = (UINT32_MAX - size) / (size / run + 1);
	uint64_t random = seed;

	if (!model.values || !model.counts)
		abort();
	for (uint32_t i = 1; i < size; i++)
		model.values[i] = model.values[i - 1] + 1 +
				  (i % run ? 0 : random_below(&random, gap));
	model.values[size - 1] = UINT32_MAX;
	return model;
}

static void free_model(struct model *model)
{
	free(model->values);
	free(model->counts);
}

/* Makes the same random changes to both, and compares each answer. */
static void churn(struct bloomctl_filter *filter, struct model *model,
		  uint32_t adds_in_8, uint64_t *random)
{
	for (uint32_t changes = 0; changes < model->size;) {
		const bool adding = random_below(random, 8) < adds_in_8;
		const uint32_t count = 1 + random_below(random, BATCH_MAX);
		uint8_t results[BATCH_MAX], expected[BATCH_MAX];
		uint32_t values[BATCH_MAX];
		const struct bloomctl_keys keys = { values, NULL,
						    sizeof(*values), count };

		for (uint32_t i = 0; i < count; i++) {
			const uint32_t at = random_below(random, model->size);
			uint8_t *held = &model->counts[at];

			values[i] = model->values[at];
			expected[i] = *held;
			*held = adding ? *held + (*held < model->most) : 0;
		}
		must((adding ? bloomctl_filter_add : bloomctl_filter_delete)(
			filter, &keys, results, NULL));
		need(!memcmp(results, expected, count),
		     "# a change gave a wrong answer");
		changes += count;
	}
}

static int visit(void *context, uint32_t value, uint32_t count)
{
	struct model *model = context;
	uint32_t at = model->visited;

	while (at < model->size && !model->counts[at])
		at++;
	model->visited = at + 1;
	return at >= model->size || model->values[at] != value ||
	       model->counts[at] != count;
}

static bool matches(struct bloomctl_filter *filter, struct model *model)
{
	const struct bloomctl_keys keys = { model->values, NULL,
					    sizeof(uint32_t), model->size };
	uint8_t *answers = calloc(model->size, 1);
	uint64_t count = 0;
	bool same;

	if (!answers)
		abort();
	must(bloomctl_filter_check(filter, &keys, answers, NULL));
	model->visited = 0;
	same = !memcmp(answers, model->counts, model->size) &&
	       !bloomctl_filter_iterate(filter, visit, model);
	free(answers);
	for (uint32_t i = 0; i < model->size; i++) {
		count += !!model->counts[i];
		same &= i < model->visited || !model->counts[i];
		same &= bloomctl_filter_test(filter, &model->values[i],
					     sizeof(uint32_t)) ==
			model->counts[i];
	}
	return same && info_of(filter).count == count;
}

static void combine_models(struct model *into, const struct model *other,
			   enum bloomctl_operation operation)
{
	for (uint32_t i = 0; i < into->size; i++) {
		const uint32_t a = into->counts[i], b = other->counts[i];

		if (operation == BLOOMCTL_UNION)
			into->counts[i] = a + b < into->most ? a + b :
							       into->most;
		else if (operation == BLOOMCTL_INTERSECT)
			into->counts[i] = a < b ? a : b;
		else if (b)
			into->counts[i] = 0;
	}
}

static void try_exact(struct __test_metadata *_metadata,
		      const struct place *place,
		      struct bloomctl_filter_spec spec, uint32_t size,
		      uint32_t run)
{
	struct model mine = make_model(spec.kind, size, run),
		     theirs = make_model(spec.kind, size, run);
	struct bloomctl_filter *a = make(place->a, spec),
			       *b = make(place->b, spec);
	uint64_t random = seed + run;

	for (int operation = BLOOMCTL_UNION; operation <= BLOOMCTL_SUBTRACT;
	     operation++) {
		churn(a, &mine, 7, &random);
		EXPECT_TRUE(matches(a, &mine));
		churn(b, &theirs, operation == BLOOMCTL_SUBTRACT ? 3 : 7,
		      &random);
		SUCCEEDS(bloomctl_filter_save(b));
		SUCCEEDS(combine(a, operation, place->b));
		combine_models(&mine, &theirs, operation);
		EXPECT_TRUE(matches(a, &mine));
	}
	bloomctl_filter_close(b);
	churn(a, &mine, 4, &random);
	finish(a);

	a = open_filter(place->a, true);
	EXPECT_TRUE(matches(a, &mine));
	SUCCEEDS(bloomctl_filter_clear(a));
	memset(mine.counts, 0, size);
	EXPECT_TRUE(matches(a, &mine));
	bloomctl_filter_close(a);
	free_model(&mine);
	free_model(&theirs);
}

TEST_IN_PLACES(sparse_values_are_exact)
{
	try_exact(_metadata, place, bitmap, scaled(200000), 1);
	try_exact(_metadata, place, tally, scaled(200000), 40);
}

TEST_IN_PLACES(dense_values_are_exact)
{
	const uint32_t size = in_guest ? 16000 : 400000;

	try_exact(_metadata, place, bitmap, size, size * 2 / 3);
	try_exact(_metadata, place, tally, size, size * 2 / 3);
}

static uint64_t bytes_for(const char *name, struct bloomctl_filter_spec spec,
			  uint32_t count, uint32_t step)
{
	struct bloomctl_filter *filter = make(name, spec);
	uint32_t values[1000];
	const struct bloomctl_keys keys = { values, NULL, sizeof(*values),
					    COUNT_OF(values) };
	struct bloomctl_filter_info info;

	for (uint32_t next = 0; next < count;) {
		for (size_t i = 0; i < COUNT_OF(values); i++)
			values[i] = next++ * step;
		must(bloomctl_filter_add(filter, &keys, NULL, NULL));
	}
	info = info_of(filter);
	need(info.count == count, "# values were lost");
	bloomctl_filter_close(filter);
	return info.bytes;
}

/* A guest has a part of the values, for the same bound. */
TEST_IN_PLACES(exact_filters_are_small)
{
	EXPECT_LT(bytes_for(place->a, bitmap, scaled(1000000), 0x9e3779b1),
		  8 << 20);
	EXPECT_LT(bytes_for(place->a, tally, scaled(1000000), 0x9e3779b1),
		  8 << 20);
	EXPECT_LT(bytes_for(place->a, bitmap, scaled(10000000), 1), 4 << 20);
	EXPECT_LT(bytes_for(place->a, tally, scaled(10000000), 1), 6 << 20);
}

int main(int argc, char **argv)
{
	return run_in_places(argc, argv);
}
