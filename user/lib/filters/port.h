/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The few kernel facilities that kmod/core uses, for user space. */
#ifndef BLOOMCTL_FILTERS_PORT_H
#define BLOOMCTL_FILTERS_PORT_H

#include <linux/types.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"

#define READ_ONCE(x) __atomic_load_n(&(x), __ATOMIC_RELAXED)
#define WRITE_ONCE(x, value) __atomic_store_n(&(x), value, __ATOMIC_RELAXED)
#define smp_wmb() __atomic_thread_fence(__ATOMIC_RELEASE)
#define smp_load_acquire(pointer) __atomic_load_n(pointer, __ATOMIC_ACQUIRE)
#define smp_store_release(pointer, value) \
	__atomic_store_n(pointer, value, __ATOMIC_RELEASE)

#define OPTIMIZER_HIDE_VAR(var) __asm__("" : "+r"(var))
#define __always_unused __attribute__((unused))

#define min_t(type, a, b) MIN((type)(a), (type)(b))
#define round_up(n, step) (((n) + (step) - 1) / (step) * (step))
#define div_u64(n, d) ((u64)(n) / (u32)(d))
#define div64_u64(n, d) ((u64)(n) / (u64)(d))
#define mul_u64_u64_shr(a, b, shift) ((u64)((u128)(a) * (b) >> (shift)))
#define hweight64 __builtin_popcountll
#define fls64(n) (64 - __builtin_clzll(n))
#define prefetch __builtin_prefetch
#define bloom_sort qsort

static inline u64 rol64(u64 word, u32 shift)
{
	return word << shift | word >> (64 - shift);
}

static inline u32 int_sqrt64(u64 n)
{
	u64 root = 0;

	for (u64 bit = 1ULL << 31; bit; bit >>= 1)
		if ((root | bit) * (root | bit) <= n)
			root |= bit;
	return root;
}

#endif
