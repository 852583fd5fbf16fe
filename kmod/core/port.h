/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* All that the core asks of its surroundings, in the kernel's words. */
#ifndef BLOOM___PORT_H
#define BLOOM___PORT_H

#ifdef __KERNEL__
#include <linux/bitops.h>
#include <linux/build_bug.h>
#include <linux/compiler.h>
#include <linux/errno.h>
#include <linux/math.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/prefetch.h>
#include <linux/sort.h>
#include <linux/string.h>
#include <linux/types.h>
#include <asm/barrier.h>

#define bloom_sort(base, count, size, compare) \
	sort(base, count, size, compare, NULL)
#else
#include "filters/port.h"
#endif

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "an image is little-endian, and is used as it is stored"
#endif

/* Returns the low half of a product, in one instruction where there is one. */
static __always_inline u64 bloom_mul(u64 a, u64 b, u64 *high)
{
#if defined(__x86_64__) && !defined(__clang__)
	/* GCC passes a 128-bit product through the stack, and clang an "rm". */
	asm("mulq %[b]" : "+a"(a), "=d"(*high) : [b] "rm"(b) : "cc");
	return a;
#else
	*high = mul_u64_u64_shr(a, b, 64);
	return a * b;
#endif
}

static __always_inline u64 bloom_mul_high(u64 a, u64 b)
{
	u64 high;

	bloom_mul(a, b, &high);
	return high;
}

#endif
