/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the C tests, tools and benchmarks share. None of it uses the library. */
#ifndef SELFTESTS_LIB_TESTING_H
#define SELFTESTS_LIB_TESTING_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

typedef unsigned __int128 uint128_t;

/* An IPv4 address is in the low 32 bits. */
struct address {
	uint128_t value;
	bool v6;
};

#define ADDRESS_TEXT 48

bool address_parse(const char *text, struct address *address);
/* Exits if @text is no address. */
struct address address_of(const char *text);
const char *address_format(struct address address, char text[ADDRESS_TEXT]);
void address_to_bytes(struct address address, void *bytes);

/* SplitMix64. */
static inline uint64_t random_next(uint64_t *state)
{
	uint64_t z = *state += 0x9e3779b97f4a7c15ULL;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ULL;
	z = (z ^ z >> 27) * 0x94d049bb133111ebULL;
	return z ^ z >> 31;
}

static inline uint32_t random_below(uint64_t *state, uint32_t limit)
{
	return random_next(state) % limit;
}

static inline uint128_t random_wide(uint64_t *state)
{
	const uint128_t high = random_next(state);

	return high << 64 | random_next(state);
}

static inline uint128_t mask_of(uint32_t bits)
{
	return bits < 128 ? ((uint128_t)1 << bits) - 1 : ~(uint128_t)0;
}

/* Exits with the message and errno. */
[[noreturn, gnu::format(printf, 1, 2)]] void give_up(const char *format, ...);
#define need(ok, ...) ((ok) ? (void)0 : give_up(__VA_ARGS__))
/* Runs a shell command, and exits unless it succeeds. */
__attribute__((format(printf, 1, 2))) void shell(const char *format, ...);
/* Points @fd at a new or emptied file, or exits. */
void redirect(int fd, const char *path);
bool have_program(const char *name);
void pin_to_cpu(int nth);

/* Moves to a new network namespace with a quiet veth pair, edge and far. */
void enter_test_network(void);
/* Opens the XDP program that runs on @device now. */
int attached_program(const char *device);

#endif
