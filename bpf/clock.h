/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The time of day, which deadlines are in. TAI is the only clock in BPF that
 * follows it through steps and suspends. Reading that costs as much as a
 * look-up, so it is done once a tick.
 */
#ifndef BLOOMCTL_BPF_CLOCK_H
#define BLOOMCTL_BPF_CLOCK_H

#include "maps.h"

#define NANOSECONDS 1000000000ULL

/* The seconds above the tick, so that one store writes both. */
__u64 last_reading;

static __always_inline __u32 seconds_now(void)
{
	const __u32 tick = bpf_jiffies64();
	const __u64 last = TABLE_READ(last_reading);
	const union table_cell *cell;
	__u32 seconds;

	if (__builtin_expect((__u32)last == tick && last, 1))
		return last >> 32;
	cell = table_cell(&bloom_table, CELL_SETTINGS);
	seconds = bpf_ktime_get_tai_ns() / NANOSECONDS +
		  (cell ? TABLE_READ(cell->settings.clock_offset) : 0);
	*(volatile __u64 *)&last_reading = (__u64)seconds << 32 | tick;
	return seconds;
}

#endif
