#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Big lists, small lists, and changes that are held up or killed.
# shellcheck source=selftests/lib/tap.sh
source "$(dirname "$0")/lib/tap.sh"

kernel_bytes() {
	bloomctl xdp status --json | jq .kernel_bytes
}

test_twenty_million_entries_need_no_size() {
	make_veth
	bloomctl xdp attach edge
	same "$(scatter 20000000 | bloomctl ip load big -)" 'big: loaded 20000000 entries'
	same "$(scatter 200000 19900000 | probe far edge | md5sum)" "$(scatter 100000 20000000 | md5sum)"
	bloomctl ip del big "$(scatter 1)"
	same "$(scatter 2 | probe far edge)" "$(scatter 1)"
}

test_memory_follows_the_lists() {
	local empty

	make_veth
	bloomctl xdp attach edge
	empty=$(kernel_bytes)
	# Each CPU has the screen, the counters and the bitmaps of sources seen.
	((empty < (256 + 144 * $(getconf _NPROCESSORS_CONF)) << 10))
	scatter 1000000 | bloomctl ip load l -
	(($(kernel_bytes) - empty < 7 << 20))
	scatter 100 | bloomctl ip load l -
	(($(kernel_bytes) - empty < 8 << 10))
}

test_adds_outgrow_a_table_and_lose_nothing() {
	make_veth
	bloomctl xdp attach edge
	scatter 60000 | xargs -n 500 bloomctl ip add bans >/dev/null
	same "$(scatter 60010 | probe far edge)" "$(scatter 10 60000)"
	scatter 30000 | xargs -n 500 bloomctl ip del bans >/dev/null
	same "$(scatter 60000 | probe far edge | md5sum)" "$(scatter 30000 | md5sum)"
}

test_a_ban_does_not_wait_for_a_load() {
	local loader

	make_veth
	bloomctl xdp attach edge
	bloomctl ip add bans 192.0.2.2
	echo 45.0.0.1 | bloomctl ip load feed -
	scatter 5000000 >big
	bloomctl ip load feed big &
	loader=$!
	# Freeze it once its file is written, while it builds the table.
	until [[ $(echo /run/state/*.ips) == *' '* ]]; do :; done
	kill -STOP $loader
	timeout 20 bloomctl ip add bans 192.0.2.1 2001:db8::/32
	timeout 20 bloomctl ip del bans 192.0.2.2
	same "$(delivered 192.0.2.1 45.0.0.1 "$(scatter 1)")" "$(scatter 1)"
	kill -CONT $loader
	wait $loader
	same "$(delivered 192.0.2.{1,2} 2001:db8::1 45.0.0.1 "$(scatter 1)")" '192.0.2.2 45.0.0.1'
}

test_a_killed_load_leaves_old_or_new() {
	local first

	make_veth
	bloomctl xdp attach edge
	scatter 200000 >list0
	scatter 200000 100 >list1
	bloomctl ip load feed list0
	for round in {1..40}; do
		timeout -s KILL "0.0$(printf %02d "$round")" bloomctl ip load feed list$((round % 2)) || :
		same "$(scatter 100 100 | probe far edge)" ''
		bloomctl ip add bans "192.0.2.$round"
		bloomctl xdp status
		first=$(scatter 100 | { bloomctl ip check - || :; } | awk '$2 == "allowed" { print $1 }')
		[[ -z $first || $first == "$(scatter 100)" ]]
		same "$(scatter 100 | probe far edge)" "$first"
	done 2>&1
}

test_the_demo_runs() {
	has "$("$root/selftests/demo.sh")" 'Every packet met the verdict'
}

run_tests "$@"
