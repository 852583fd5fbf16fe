#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# xdp attach --filter: dropping the sources in a filter of /dev/bloom.
# shellcheck source=selftests/lib/tap.sh
source "$(dirname "$0")/lib/tap.sh"

bad=203.0.113.1
listed=203.0.113.2
good=198.51.100.1
# Filters belong to no namespace, so each test has a name of its own.
filter=${1:-}

# create KIND KEY...
create() {
	bloomctl filter create "$filter" --kind "$1"
	trap 'bloomctl filter destroy "$filter" 2>/dev/null || :' EXIT
	bloomctl filter add "$filter" "${@:2}"
}

start() {
	make_veth
	create bitmap $bad "$@"
	bloomctl ip add bans $listed
	bloomctl xdp attach edge --filter "$filter"
}

# stat EXPRESSION
stat() {
	bloomctl stats --json | jq -c "$1"
}

test_an_exact_filter_drops_and_counts() {
	start $listed
	has "$(bloomctl xdp status)" "filter $filter: active"
	same "$(delivered $bad ::ffff:$bad $listed $good 2001:db8::1)" "$good 2001:db8::1"
	same "$(stat '[.dropped, .dropped_by_filter, .lists[0]] | map(.packets)')" '[3,2,1]'
	same "$(bloomctl stats | awk '$1 == "filter" { print $2 }')" 2
	bloomctl filter add "$filter" $good
	bloomctl filter del "$filter" $bad
	same "$(delivered $bad $good)" $bad
	exits 1 bloomctl ip check $good
	has "$err" "edge also drops by filter '$filter'"
}

test_an_inexact_filter_needs_approximate() {
	make_veth
	create scalable $bad 2001:db8::1 fd00::1 2001:db8::3
	refused --approximate bloomctl xdp attach edge --filter "$filter"
	lacks "$(ip link)" xdp
	bloomctl ip add office 2001:db8::3 --allow
	exits 0 bloomctl xdp attach edge --mode generic --filter "$filter" --approximate --json
	same "$(jq -c '.devices[0].filter | [.name, .state, .approximate]' <<<"$out")" \
		"[\"$filter\",\"active\",true]"
	same "$(delivered $bad ::ffff:$bad $good 2001:db8::{1,2,3} fd00::1)" \
		"$good 2001:db8::2 2001:db8::3 fd00::1"
}

test_allow_lists_and_protection_win() {
	local spared='192.0.2.1 192.0.2.2 45.0.0.1 45.0.0.2 10.1.2.3 45.0.0.3'

	# shellcheck disable=SC2086
	start $spared
	same "$(delivered "$spared")" 10.1.2.3
	ip addr add 192.0.2.1/28 dev edge
	ip route add default via 45.0.0.1 dev edge onlink
	SSH_CONNECTION='45.0.0.2 1 192.0.2.1 22' bloomctl ip add office 45.0.0.3 --allow
	same "$(delivered "$spared" $bad)" "$spared"
	# A loaded list that is overruled does not hand its entries to the filter.
	bloomctl ip load feed - <<<$'10.1.2.3\n192.0.2.0/24'
	same "$(delivered "$spared" $bad)" "$spared"
	ip route del default
	bloomctl ip del office 45.0.0.3
	same "$(delivered 45.0.0.{1,2,3})" 45.0.0.2
}

test_dns_replies_and_neighbour_discovery_pass() {
	local resolver=192.0.2.53

	make_veth
	create scalable $resolver $bad 2001:db8:1::2
	ip netns add peer
	echo 0 >/proc/sys/net/ipv6/conf/edge/disable_ipv6
	ip -batch - <<-END
		link set far netns peer
		addr add 10.0.0.1/24 dev edge
		addr add 2001:db8::1/64 dev edge nodad
	END
	ip -n peer -batch - <<-END
		link set far up
		addr add 10.0.0.2/24 dev far
		addr add $resolver/32 dev far
		addr add $bad/32 dev far
		addr add 2001:db8:1::2/128 dev far nodad
		route add 2001:db8::/64 dev far
		neigh add 10.0.0.1 dev far lladdr 02:00:00:00:00:01
	END
	bloomctl xdp attach edge --mode generic --filter "$filter" --approximate
	# shellcheck disable=SC2016
	ip netns exec peer perl -MIO::Socket::INET -e 'IO::Socket::INET->new(Proto => "udp",
		LocalAddr => $_, PeerAddr => "10.0.0.1:9")->send("x") for @ARGV' \
		$resolver:53 $resolver:54 $bad:53
	same "$(stat '[.passed_as.dns, .dropped_by_filter] | map(.packets)')" '[1,2]'
	exits 1 ip netns exec peer ping -q -c1 -W1 -I 2001:db8:1::2 2001:db8::1
	same "$(stat '[.passed_as."neighbour-discovery".packets > 0, .dropped_by_filter.packets]')" '[true,3]'
}

test_the_setting_is_per_device_and_lasts() {
	start
	make_pair edge2 far2
	bloomctl xdp attach edge edge2
	same "$(delivered $bad $good)" $good
	same "$(echo $bad $listed | probe far2 edge2)" $bad
	ip link del edge
	make_veth
	bloomctl restore
	same "$(delivered $bad $good)" $good
	exits 0 bloomctl xdp attach edge --filter ''
	lacks "$out" "$filter"
	same "$(delivered $bad $listed)" $bad
}

test_lists_outlive_the_filter() {
	start
	bloomctl filter destroy "$filter"
	bloomctl filter create "$filter.other" --kind bitmap
	bloomctl filter add "$filter.other" $bad
	same "$(delivered $bad $listed)" $bad
	bloomctl filter destroy "$filter.other"
	exits 0 bloomctl xdp status
	has "$out" "filter $filter: missing"
	exits 0 bloomctl ip add bans $good
	has "$err" 'edge drops by the lists alone'
	same "$(delivered $bad $listed $good)" $bad

	create tally $bad 10.1.2.3
	exits 1 bloomctl xdp status
	has "$out" "filter $filter: unused"
	bloomctl ip del bans $good
	bloomctl xdp status
	same "$(delivered $bad $good 10.1.2.3)" "$good 10.1.2.3"
}

test_a_filter_that_turns_inexact_drops_nothing() {
	start
	bloomctl filter create ./guess --kind scalable
	bloomctl filter add ./guess $good
	refused 'cannot replace' bloomctl filter copy ./guess "$filter"
	same "$(delivered $good $listed)" $good
	bloomctl filter destroy "$filter"
	create scalable $good
	exits 0 bloomctl restore
	has "$out" "filter $filter: inexact"
	same "$(delivered $good $listed)" $good
}

test_a_refused_filter_changes_nothing() {
	local before

	start
	before=$(bloomctl xdp status)
	refused 'is a file' bloomctl xdp attach edge far --filter ./saved
	refused nowhere bloomctl xdp attach edge far --filter nowhere
	refused 'at most 63' bloomctl xdp attach edge --filter "$(printf %064d 0)"
	refused 'goes with --filter' bloomctl xdp attach edge --approximate
	same "$(bloomctl xdp status)" "$before"

	# As where the module is not loaded.
	unshare --mount bash -ec "mount -t tmpfs tmpfs /dev
		! bloomctl xdp attach far --filter $filter 2>refusal"
	has "$(<refusal)" /dev/bloom
	same "$(bloomctl xdp status)" "$before"
	same "$(delivered $bad $good)" $good
}

run_tests "$@"
