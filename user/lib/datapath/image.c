// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <linux/membarrier.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "base/error.h"
#include "datapath/image.h"

/* A sixteenth of what a ref can name is left for later changes. */
#define NEW_IMAGE_MAX_CELLS (REF_INDEX_MASK / 16 * 15)
/* The verifier allows no greater offset into the value of a map. */
#define HOSTS_MAX_BYTES (1U << 29)

int image_allocate(struct image *image, size_t count)
{
	const size_t first = image->cells.len;
	int err;

	if (image->mapped && first + count > image->cells.cap)
		return IMAGE_FULL;
	if (!image->mapped && first + count > NEW_IMAGE_MAX_CELLS)
		return fail(
			E2BIG,
			"the lists need more than %zu MiB of kernel memory; remove some",
			NEW_IMAGE_MAX_CELLS * sizeof(union table_cell) >> 20);
	err = vec_reserve(&image->cells, count);
	if (err)
		return err;
	memset(&image->cells.at[first], 0, count * sizeof(union table_cell));
	image->cells.len += count;
	return (int)first;
}

int image_allocate_hosts(struct image *image, size_t count)
{
	const size_t first = image->hosts.len;
	int err;

	if ((first + count) * sizeof(u64) >= HOSTS_MAX_BYTES)
		return fail(
			E2BIG,
			"the single IPv4 addresses on the lists need more than %u MiB of kernel memory; remove some",
			HOSTS_MAX_BYTES >> 20);
	err = vec_reserve(&image->hosts, count);
	if (err)
		return err;
	memset(&image->hosts.at[first], 0, count * sizeof(u64));
	image->hosts.len += count;
	return (int)first;
}

static void *map_shared(int fd, size_t size)
{
	void *memory =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

int image_map(struct image *image, int cells_fd, size_t cells, int hosts_fd,
	      size_t words)
{
	*image = (struct image){ .cells.cap = cells,
				 .hosts.cap = words,
				 .mapped = true };
	image->cells.at =
		map_shared(cells_fd, cells * sizeof(union table_cell));
	if (image->cells.at)
		image->hosts.at = map_shared(hosts_fd, words * sizeof(u64));
	return image->hosts.at ? 0 :
				 fail_because(errno, "cannot map the table");
}

static void free_stages(struct image *image)
{
	vec_free(&image->trie_stores);
	vec_free(&image->host_stores);
	vec_free(&image->crowd_clears);
}

void image_free(struct image *image)
{
	free_stages(image);
	if (!image->mapped) {
		vec_free(&image->cells);
		vec_free(&image->hosts);
		return;
	}
	if (image->cells.at)
		munmap(image->cells.at,
		       image->cells.cap * sizeof(union table_cell));
	if (image->hosts.at)
		munmap(image->hosts.at, image->hosts.cap * sizeof(u64));
}

static void flush(u32 *words, const struct stage *stage, bool timed)
{
	vec_for_each(store, stage) {
		u32 *word = words + store->word;

		if (timed)
			__atomic_store_n((u64 *)word,
					 (u64)store->deadline << 32 |
						 store->value,
					 __ATOMIC_RELEASE);
		else
			__atomic_store_n(word, store->value, __ATOMIC_RELEASE);
	}
}

/*
 * A reader that finds a slot emptied goes by the layers below, and must find
 * them up to date. BPF has no read barrier, so for the sake of CPUs that
 * reorder loads the writer waits for every reader instead.
 */
static void await_readers(void)
{
	syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0);
}

static bool empties_a_slot(const struct stage *stage)
{
	vec_for_each(store, stage)
		if (!store->value)
			return true;
	return false;
}

void image_publish(struct image *image)
{
	image->cells.at[CELL_IDENTITY].identity.used = image->cells.len;
	flush(image_word(image, 0), &image->trie_stores, false);
	if (image->trie_stores.len && empties_a_slot(&image->host_stores))
		await_readers();
	flush(image_host_word(image, 0), &image->host_stores,
	      image_shape(image)->flags & TABLE_TIMED_HOSTS);
	if (image->crowd_clears.len &&
	    image->trie_stores.len + image->host_stores.len)
		await_readers();
	vec_for_each(slot, &image->crowd_clears)
		__atomic_store_n(image_crowd_slot(image, *slot), 0,
				 __ATOMIC_RELEASE);
	free_stages(image);
}
