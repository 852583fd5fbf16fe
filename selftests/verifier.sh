#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Whether a verifier can bound the look-ups depends on how each copy was compiled.
# shellcheck source=selftests/lib/tap.sh
source "$(dirname "$0")/lib/tap.sh"

# The last of the crowd and the first ban are dropped, and the next host is not.
both_devices_filter() {
	local end

	for end in '' 2; do
		same "$({ scatter 2 259999 && scatter 1 260100; } | probe far$end edge$end)" "$(scatter 1 260100)"
	done
}

test_every_program_takes_a_crowd_and_deadlines() {
	make_veth
	make_pair edge2 far2
	bloomctl filter create verifier --kind bitmap
	trap 'bloomctl filter destroy verifier' EXIT
	scatter 260000 | bloomctl ip load crowd -
	scatter 100 260000 | xargs bloomctl ip add bans --for 1h
	bloomctl ip add replies 203.0.113.1 --pass-replies
	bloomctl xdp attach edge2 --mode tc
	bloomctl xdp attach edge
	both_devices_filter
	bloomctl xdp learn
	both_devices_filter
	bloomctl xdp attach edge --filter verifier
	both_devices_filter
}

run_tests "$@"
