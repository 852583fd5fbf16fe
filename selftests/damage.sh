#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# A store that is damaged, or from a newer version, is refused and left as it is.
# shellcheck source=selftests/lib/tap.sh
source "$(dirname "$0")/lib/tap.sh"
# shellcheck source=selftests/lib/changes.sh
source "$root/selftests/lib/changes.sh"

database=/run/state/store.mdb
queries=('ip list' 'ip dump feed' 'ip check 192.0.2.1' 'sender list' 'sender dump spam'
	'sender check a@example.com' 'xdp status' stats 'backup saved')
RANDOM=${SEED:-1}

# But for the table of readers, which every reader writes.
files() {
	find /run/state -type f ! -name store.mdb-lock -exec cksum {} + | sort
}

# all_refuse PART [COMMAND]: every command but that.
all_refuse() {
	local before passed command

	before=$(files) passed=$(delivered "${probed[@]}")
	for command in "${changes[@]}" "${queries[@]}"; do
		# shellcheck disable=SC2086
		[[ $command == "${2:-}" ]] || refused "$1" bloomctl $command
	done
	exits 1 bloomctl doctor
	has "$out" "$1"
	same "$(files)" "$before"
	same "$(delivered "${probed[@]}")" "$passed"
}

# overwrite OFFSET: with standard input.
overwrite() {
	dd of=$database oflag=seek_bytes seek="$1" conv=notrunc status=none
}

# noise BYTES
noise() {
	perl -e 'srand shift; print map { chr rand 256 } 1 .. shift' "$RANDOM" "$1"
}

test_a_newer_store() {
	make_state
	future $database
	all_refuse 'upgrade bloomctl'
}

test_a_store_that_is_cut_short() {
	make_state
	for size in 8192 4096 100 0; do
		truncate -s $size $database
		all_refuse 'is damaged' "${changes[restore_file]}"
	done
}

test_a_store_whose_pages_are_overwritten() {
	local size

	make_state
	size=$(($(stat -c %s $database) - 8192))
	noise $size | overwrite 8192
	all_refuse 'is damaged' "${changes[restore_file]}"
	head -c $size /dev/zero | overwrite 8192
	all_refuse 'is damaged' "${changes[restore_file]}"
}

# That flag is for tables of another kind, of whose pages LMDB gives no value.
test_pages_that_claim_to_hold_only_keys() {
	make_state
	for ((page = 8192; page < $(stat -c %s $database); page += 4096)); do
		printf '\x22' | overwrite $((page + 10))
	done
	all_refuse 'is damaged' "${changes[restore_file]}"
}

# Old pages hold copies, so all places change.
replace_bytes() {
	perl -0777 -pe "s/$1/$2/g or die" $database >changed
	overwrite 0 <changed
}

test_one_wrong_bit_blocks_nobody_else() {
	make_state
	replace_bytes '\x2d\x00\x00\x01' '\x2d\x00\x00\x03'
	refused 'is damaged' bloomctl restore
	refused 'is damaged' bloomctl ip dump bans
	refused 'is damaged' bloomctl backup saved
	same "$(delivered 45.0.0.{1,2,3})" '45.0.0.2 45.0.0.3'
}

test_one_wrong_bit_hides_no_list() {
	make_state
	replace_bytes Lbans Hbans
	all_refuse 'is damaged' "${changes[restore_file]}"
}

test_a_store_that_overstates_its_size() {
	make_state
	for page in 0 4096; do
		printf '\1' | overwrite $((page + 141))
	done
	all_refuse 'is damaged' "${changes[restore_file]}"
	bloomctl restore first.backup
}

test_a_store_with_a_negative_page_size() {
	make_state
	printf '\xff' | overwrite 43
	all_refuse 'is damaged' "${changes[restore_file]}"
	bloomctl restore first.backup
}

test_the_mail_server_outlives_its_store() {
	ask() {
		printf 'sender=1@example.com\n\n' >&3
		read -r -t 20 reply <&3
		read -r -t 20 <&3
	}
	make_state
	ip link set lo up
	bloomctl sender serve 2>log &
	eventually eval 'exec 3<>/dev/tcp/127.0.0.1/10045' 2>/dev/null
	ask
	has "$reply" REJECT
	truncate -s 0 $database
	ask
	same "$reply" action=DUNNO
	has "$(<log)" 'is damaged'
}

# Reading does not use this field. Writing copies a page by it.
test_pages_that_overstate_their_free_space() {
	local before

	# LMDB does overrun its buffer, and ASan would end the command first.
	no_sanitizers
	make_state
	for ((page = 8192; page < $(stat -c %s $database); page += 4096)); do
		printf '\0\40' | overwrite $((page + 14))
	done
	before=$(files)
	refused 'is damaged' bloomctl ip add bans 192.0.2.2
	same "$(files)" "$before"
	bloomctl restore first.backup
	bloomctl ip add bans 192.0.2.2
}

# Only a write reads these. Their page is the root of the first tree of a meta page.
test_a_wrong_list_of_free_pages() {
	local before meta page

	make_state
	for meta in 0 4096; do
		page=$(od -An -tu8 -j $((meta + 80)) -N8 $database)
		printf '\x7f' | overwrite $((page * 4096 + 4093))
	done
	before=$(files)
	refused 'is damaged' bloomctl ip add bans 192.0.2.2
	same "$(files)" "$before"
}

# Much of the file is unused, so a command may work. If it does, it is right.
test_damage_anywhere() {
	local sound size round offset before command reading writing noticed=0
	local -a commands=("${changes[ip_add]}" "${changes[ip_load]}" "${changes[sender_add]}")

	no_sanitizers
	make_state
	scatter 300 5000 | bloomctl ip add bans - >/dev/null
	# Twice, so that the meta page to which LMDB falls back has the same records.
	bloomctl ip add bans 45.0.0.1 >/dev/null
	sound=$(stored)
	cp -a /run/state sound
	size=$(stat -c %s $database)
	for ((round = 0; round < $(scaled 30 3000); round++)); do
		rm -r /run/state
		cp -a sound /run/state
		# Half of them in the first bytes of a page, which describe the rest.
		offset=$((RANDOM % (size / 4096) * 4096 + RANDOM % (round % 2 ? 160 : 4096)))
		command=${commands[round % 3]}
		noise $((1 << RANDOM % 8)) >bytes
		echo "$(wc -c <bytes) bytes at $offset, then $command"
		overwrite $offset <bytes
		before=$(files) reading=0 writing=0
		bloomctl backup saved &>/dev/null || reading=$?
		((reading)) || same "$(stored)" "$sound"
		# shellcheck disable=SC2086
		timeout 60 bloomctl $command >/dev/null || writing=$?
		[[ $reading$writing == [02][02] ]] || fail "they exited $reading and $writing"
		if ((reading && writing)); then
			# A load may have added its file, but has changed none.
			same "$(files | grep -Fx "$before")" "$before"
			noticed=$((noticed + 1))
		fi
		bloomctl restore first.backup >/dev/null
	done
	((noticed))
}

run_tests "$@"
