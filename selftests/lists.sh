#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The ip commands, with nothing attached.
# shellcheck source=selftests/lib/tap.sh
source "$(dirname "$0")/lib/tap.sh"

test_load_replaces_what_was_loaded_and_keeps_what_was_added() {
	printf '192.0.2.1\n192.0.2.2\n' | bloomctl ip load l - --keep-private
	bloomctl ip add l 192.0.2.2 2001:db8::/48
	same "$(bloomctl ip list l --json | jq -c '.[0] | [.entries, .added]')" '[3,2]'
	echo 10.0.0.1 | bloomctl ip load l -
	same "$(bloomctl ip dump l | words)" '10.0.0.1 192.0.2.2 2001:db8::/48'
	same "$(bloomctl ip check 10.0.0.1)" '10.0.0.1 blocked l 10.0.0.1, protected 10.0.0.0/8 (private)'
	same "$(find /run/state -name '*.ips' | wc -l)" 1
}

test_a_dump_loads_back() {
	bloomctl ip add l 2001:db8::1-2001:db8::5 192.0.2.0/24 192.0.2.0 192.0.2.3-192.0.2.9 45.0.0.1
	same "$(bloomctl ip dump l | words)" \
		'45.0.0.1 192.0.2.0 192.0.2.0/24 192.0.2.3-192.0.2.9 2001:db8::1-2001:db8::5'
	bloomctl ip dump l | bloomctl ip load copy -
	same "$(bloomctl ip dump copy --json | jq -r '.[].entry')" "$(bloomctl ip dump l)"
}

test_add_and_del_are_idempotent() {
	same "$(bloomctl ip add l 192.0.2.1)" 'l: added 1 entry'
	same "$(bloomctl ip add l 192.0.2.1/32)" 'l: added 0 entries, holds 1'
	same "$(bloomctl ip del l 192.0.2.1)" 'l: deleted 1 entry'
	same "$(bloomctl ip del l 192.0.2.1)" 'l: deleted 0 entries'
}

test_del_says_what_still_holds() {
	printf '192.0.2.1\n192.0.2.0/24\n' | bloomctl ip load feed -
	exits 0 bloomctl ip del feed 192.0.2.1
	has "$err" "192.0.2.1 is still blocked by 192.0.2.0/24 in list 'feed'"
	has "$err" 'will return with the next load'
	same "$(bloomctl ip dump feed)" 192.0.2.0/24
	echo 192.0.2.1 | bloomctl ip load feed -
	same "$(bloomctl ip dump feed)" 192.0.2.1
}

test_allow_lists_win_and_say_so() {
	bloomctl ip add office 192.0.0.0/16 --allow
	exits 0 bloomctl ip add bad 192.0.2.1 --force
	has "$err" "192.0.2.1 is still allowed by 192.0.0.0/16 in list 'office'"
	exits 1 bloomctl ip check 192.0.2.1
	same "$out" '192.0.2.1 allowed office 192.0.0.0/16 (allow list), bad 192.0.2.1'
	refused 'is a block list' bloomctl ip add bad 192.0.2.2 --allow
}

test_check_exits_as_grep_does() {
	exits 1 bloomctl ip check 192.0.2.1
	[[ ! -e /run/state ]]
	bloomctl ip add l 192.0.2.0/24
	exits 0 bloomctl ip check - 198.51.100.1 --json <<<192.0.2.1
	same "$(jq -c . <<<"$out")" \
		'[{"query":"192.0.2.1","verdict":"blocked","matches":[{"list":"l","entry":"192.0.2.0/24","action":"block"}]},{"query":"198.51.100.1","verdict":"allowed","matches":[]}]'
	refused 'not an address' bloomctl ip check example.com
	refused 'more than one address' bloomctl ip check 192.0.2.0/24
}

test_flush_and_destroy() {
	scatter 5 | bloomctl ip load l - --allow
	bloomctl ip add l 192.0.2.1
	same "$(bloomctl ip flush l)" 'l: flushed 6 entries'
	same "$(bloomctl ip list --json | jq -c '.[] | [.name, .action, .entries]')" '["l","allow",0]'
	bloomctl ip destroy l
	same "$(bloomctl ip list --json)" '[]'
	same "$(find /run/state -name '*.ips')" ''
	for verb in dump flush destroy list; do
		refused "there is no list 'l'" bloomctl ip $verb l
	done
}

test_one_bad_entry_refuses_them_all() {
	refused "'192.0.2.300' is not an address" bloomctl ip add l 192.0.2.1 192.0.2.300
	refused 'standard input:2:' bloomctl ip add l - <<<$'192.0.2.1\nx'
	refused 'cannot name a list' bloomctl ip add 'a b' 192.0.2.1
	same "$(bloomctl ip list --json)" '[]'
}

test_too_wide_a_list_needs_force() {
	refused 'more than a quarter' bloomctl ip add l 0.0.0.0/0
	refused 'more than a quarter' bloomctl ip load l - --allow <<<128.0.0.0/1
	refused 'all of 2a00::/16' bloomctl ip load l - <<<$'2a00::/17\n2a00:8000::/17'
	bloomctl ip add l 2a00::/17 fc00::/7 224.0.0.0/3
	refused 'all of 2a00::/16' bloomctl ip add l 2a00:8000::/17
	# A quarter is 55.17 /8s, and overlaps count once.
	bloomctl ip add l 11.0.0.0-65.255.255.255
	bloomctl ip add l 12.0.0.0/6
	refused 'more than a quarter' bloomctl ip add l 66.0.0.0/10
	refused 'more than a quarter' bloomctl ip load l - <<<66.0.0.0/10
	bloomctl ip add l 66.0.0.0/10 --force
	bloomctl ip add l 192.0.2.1 2001:db8::/64
}

test_a_thousand_lists_is_the_limit() {
	for i in {1..1000}; do
		bloomctl ip add "l$i" 192.0.2.1 >/dev/null
	done
	refused 'already 1000 lists' bloomctl ip add more 192.0.2.1
	same "$(bloomctl ip check 192.0.2.1 --json | jq '.[0].matches | length')" 1000
}

test_the_group_may_query_and_no_more() {
	groupadd -f bloomctl
	scatter 5 | bloomctl ip load l -
	cp "$root/build/bloomctl" /run/
	member() { setpriv --reuid nobody --regid bloomctl --clear-groups /run/bloomctl "$@"; }
	member ip check "$(scatter 1)"
	refused 'Permission denied' member ip add l 192.0.2.1
	refused 'Permission denied' setpriv --reuid nobody --regid nogroup --clear-groups /run/bloomctl ip list
}

test_a_damaged_list_is_named_and_can_be_replaced() {
	scatter 1000 | bloomctl ip load l -
	printf x | dd of="$(echo /run/state/*.ips)" bs=1 seek=1000 conv=notrunc status=none
	refused "list 'l' is damaged" bloomctl ip dump l
	rm /run/state/*.ips
	refused "list 'l' is missing" bloomctl ip check 192.0.2.1
	scatter 1000 | bloomctl ip load l -
	same "$(bloomctl ip dump l | wc -l)" 1000
}

test_a_stored_state_of_format_1_opens() {
	mkdir /run/state
	tar -xzf "$root/selftests/formats/state-1.tar.gz" -C /run/state
	same "$(bloomctl ip dump feed | words)" '10.0.0.0/8 192.0.2.1 198.51.100.0/24 203.0.113.5-203.0.113.9 2001:db8::/48'
	same "$(bloomctl ip check 10.1.1.1 198.51.100.7 192.0.2.3 | cut -d' ' -f2 | words)" 'blocked allowed allowed'
	same "$(bloomctl ip dump mail --json | jq -c '.[0] | [.deadline, .comment]')" '[4000000000,"why"]'
	has "$(bloomctl ip list mail)" 'ports 25,465-587; on edge; replies pass'
	has "$(bloomctl ip list feed)" /run/tmp/feed
	same "$(bloomctl sender dump spam | words)" 'example.net good@example.net OK sales@ # why spam@example.com'
	bloomctl sender check spam@example.com
	make_veth
	bloomctl restore
	same "$(delivered 192.0.2.1 192.0.2.2)" 192.0.2.2
}

test_usage() {
	refused 'unknown command' bloomctl ip frobnicate
	refused 'Usage: bloomctl ip add LIST ENTRY' bloomctl ip add l
	refused 'does not take --force' bloomctl ip del l 192.0.2.1 --force
	refused 'unknown option --frobnicate' bloomctl ip list --frobnicate
	refused 'give --all' bloomctl xdp detach
	has "$(bloomctl ip load --help)" Example
	bloomctl ip add l 192.0.2.1
	refused 'cannot write the output' bash -c 'bloomctl ip dump l >/dev/full'
}

timeless() {
	sed 's/ ([0-9hms]* left)//g'
}

# A long run of queries is answered from an index, and a short one is not.
test_a_long_check_agrees_with_short_ones() {
	local list

	for list in {1..12}; do
		printf '%s\n' "11.0.0.$list" "11.0.$list.0/25" "11.$list.0.0/16" "$((list + 20)).0.0.0/8" \
			"11.0.$list.200-11.0.$((list + 1)).5" "2001:db8::$list" "2001:db8:$list::/48" \
			"2001:db8::1:$list-2001:db8::2:$list" "11.0.0.$((list + 100)) timeout 3600" >entries
		bloomctl ip load "list$list" entries --force
		bloomctl ip add "list$list" "11.0.0.$((list + 50))" "2001:db8:99::$list"
		bloomctl ip del "list$list" "11.0.0.$list"
	done
	bloomctl ip add wide 30.255.255.255-31.0.0.0 --allow
	printf '%s\n' {11.0.{0..13},11.{1..13}.9,{20..33}.{0.0,255.255}}.{0..13} 11.0.{0,3}.{50..255} \
		30.255.255.255 2001:db8:{,{1..13}:,99:}:{,1:,2:}{1..13} >queries
	# Twice, so that each comes after the index is built.
	cat queries queries >twice
	exits 0 bloomctl ip check - <twice
	same "$(timeless <<<"$out")" "$(xargs -n 200 bloomctl ip check <twice | timeless)"
	has "$out" list12
	has "$out" wide
}

run_tests "$@"
