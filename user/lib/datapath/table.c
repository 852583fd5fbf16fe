// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <bpf/bpf.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <time.h>

#include "base/error.h"
#include "base/sort.h"
#include "datapath/buckets.h"
#include "datapath/conditions.h"
#include "datapath/table.h"
#include "datapath/trie.h"

/* Free cells for later changes. Running out costs one rebuild. */
#define SPARE_CELLS_MIN 2048
#define SPARE_SHARE 32
#define NANOSECONDS 1000000000L

static_assert(sizeof(union table_cell) == CELL_WORDS * sizeof(u32),
	      "cell size");

void table_close(struct table *table)
{
	image_free(&table->image);
	close_fd(&table->fd);
	close_fd(&table->hosts_fd);
	*table = (struct table)TABLE_INIT;
}

int table_open(const struct program *live, struct table *table)
{
	int err;

	table->fd = fcntl(live->maps[MAP_TABLE].fd, F_DUPFD_CLOEXEC, 0);
	table->hosts_fd = fcntl(live->maps[MAP_HOSTS].fd, F_DUPFD_CLOEXEC, 0);
	err = image_map(&table->image, table->fd, live->maps[MAP_TABLE].entries,
			table->hosts_fd,
			live->maps[MAP_HOSTS].value_size / sizeof(u64));
	if (!err)
		table->image.cells.len = table_identity(table)->used;
	return err;
}

static int create_array(enum program_map which, size_t size, size_t count,
			int *fd)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE);

	*fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, program_map_name(which),
			     sizeof(u32), size, count, &options);
	if (*fd < 0)
		return fail_because(errno, "cannot create a BPF map of %zu KiB",
				    size * count >> 10);
	return 0;
}

static int upload(const struct image *image, struct table *table)
{
	const size_t used = image->cells.len, words = image->hosts.len;
	/* Most hosts take no cell at first, but may when they change. */
	const size_t all =
		used + words * sizeof(u64) / sizeof(union table_cell);
	const size_t cells = used + MAX(all / SPARE_SHARE, SPARE_CELLS_MIN);
	int err;

	err = create_array(MAP_TABLE, sizeof(union table_cell), cells,
			   &table->fd);
	if (!err)
		err = create_array(MAP_HOSTS, words * sizeof(u64), 1,
				   &table->hosts_fd);
	if (!err)
		err = image_map(&table->image, table->fd, cells,
				table->hosts_fd, words);
	err = err ?: vec_append(&table->image.hosts, image->hosts.at, words);
	return err ?: vec_append(&table->image.cells, image->cells.at, used);
}

static int compile_family(const struct view *view, u32 family,
			  struct image *image, struct screen *screen)
{
	const struct range everything = range_everything(family);
	struct verdicts verdicts __verdicts = {};
	int err = verdicts_decide(view, &everything, &verdicts);

	if (err)
		return err;
	screen_mark_hosts(screen, &verdicts.hosts);
	if (family == FAMILY_V4)
		err = buckets_build(image, &verdicts);
	screen_mark_trie(screen, family, &verdicts.steps);
	err = err ?: chains_place(image, family, &verdicts);
	return err ?: trie_assign(image, family, &verdicts.steps);
}

int table_compile(const struct view *view, struct table *table)
{
	struct image image = {};
	int err = image_allocate(&image, HEADER_CELLS);

	table_close(table);
	err = err ?: compile_family(view, FAMILY_V4, &image, &table->screen);
	err = err ?: compile_family(view, FAMILY_V6, &image, &table->screen);
	err = err ?: conditions_build(view, &image);
	if (!err) {
		image_publish(&image);
		err = upload(&image, table);
	}
	image_free(&image);
	return err;
}

/* A host that no list names any more must still give up its slot. */
static int add_deleted_hosts(struct host_values *hosts,
			     const struct ranges *changed)
{
	struct host_values deleted __vec = {};
	int err = 0;

	vec_for_each(range, changed) {
		const struct host_value key = { .address =
							range_first4(range) };
		const size_t at = vec_search(hosts, &key);

		if (!err && range_is_host4(range) &&
		    (at == hosts->len || hosts->at[at].address != key.address))
			err = vec_push(&deleted,
				       (struct host_value){ STEP_CLEAR,
							    key.address });
	}
	err = err ?: vec_append(hosts, deleted.at, deleted.len);
	return err ?: vec_sort(hosts);
}

/* Most changes to a host leave the trie as it is, and should use up no cells. */
static int drop_settled_hosts(const struct image *image, u32 family,
			      struct steps *steps)
{
	struct steps rest = {};
	int err = 0;

	for (size_t i = 0; i < steps->len && !err; i++) {
		const struct range range = { steps_last(steps, i),
					     steps->at[i].first, family };
		u32 value = steps->at[i].value;

		if (range_is_host(&range) &&
		    trie_rule(image, family, range.first) == value)
			value = STEP_CLEAR;
		err = steps_set(&rest, range.first, value);
	}
	vec_free(steps);
	*steps = rest;
	return err;
}

static int stage_family(struct table *table, const struct view *view,
			u32 family, const struct ranges *changed,
			const struct ranges *windows)
{
	struct verdicts verdicts __verdicts = {};
	struct image *image = &table->image;
	int err = 0;

	vec_for_each(window, windows)
		if (!err && window->family == family)
			err = verdicts_decide(view, window, &verdicts);
	if (err || !verdicts.steps.len)
		return err;
	screen_mark_hosts(&table->screen, &verdicts.hosts);
	if (family == FAMILY_V4) {
		err = add_deleted_hosts(&verdicts.hosts, changed);
		err = err ?: buckets_stage(image, &verdicts);
	}
	screen_mark_trie(&table->screen, family, &verdicts.steps);
	err = err ?: chains_place(image, family, &verdicts);
	err = err ?: drop_settled_hosts(image, family, &verdicts.steps);
	return err ?: trie_assign(image, family, &verdicts.steps);
}

int table_stage(struct table *table, const struct view *view,
		const struct ranges *changed)
{
	struct ranges windows __vec = {};
	int err;

	err = vec_append(&windows, changed->at, changed->len);
	err = err ?: ranges_merge(&windows);
	err = err ?: stage_family(table, view, FAMILY_V4, changed, &windows);
	return err ?: stage_family(table, view, FAMILY_V6, changed, &windows);
}

/* Whole seconds. The system call gives TAI as BPF has it, whatever libc is told. */
static u32 clock_offset(void)
{
	struct timespec tai, day;

	syscall(SYS_clock_gettime, CLOCK_TAI, &tai);
	clock_gettime(CLOCK_REALTIME, &day);
	return day.tv_sec - tai.tv_sec +
	       (day.tv_nsec - tai.tv_nsec) / (NANOSECONDS / 2);
}

void table_publish(struct table *table, u64 generation)
{
	__atomic_store_n(&image_settings(&table->image)->clock_offset,
			 clock_offset(), __ATOMIC_RELAXED);
	image_publish(&table->image);
	/* Last, so that a writer who dies on the way leaves the table stale. */
	__atomic_store_n(&table_identity(table)->generation, generation,
			 __ATOMIC_RELEASE);
}
