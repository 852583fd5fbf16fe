#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# sender serve, as its two protocols define it.
# shellcheck source=selftests/lib/tap.sh
source "$(dirname "$0")/lib/tap.sh"

rejection='action=REJECT sender is on the block list spam'

# start [OPTION...]: as a member of the group, and nothing more.
start() {
	groupadd -f bloomctl
	[[ -d $BLOOMCTL_STATE ]] || echo example.net | bloomctl sender load spam -
	cp "$root/build/bloomctl" .
	mkdir -pm 777 sockets
	rm -f sockets/*
	setpriv --reuid nobody --regid bloomctl --clear-groups ./bloomctl sender serve \
		--policy unix:sockets/policy --socketmap unix:sockets/map "$@" 2>log &
	server=$!
	eventually test -S sockets/policy
}

# talk SOCKET: sends its input, and prints what comes back until the server closes.
talk() {
	perl -MIO::Socket::UNIX -e '
		$SIG{PIPE} = "IGNORE";
		my $socket = IO::Socket::UNIX->new("sockets/$ARGV[0]") or die "$!\n";
		print $socket <STDIN>;
		shutdown $socket, 1;
		print <$socket>' "$1"
}

request() {
	printf '%s\n' request=smtpd_access_policy protocol_state=RCPT recipient=u@example.com "$@" ''
}

ask() {
	request "$@" | talk policy
}

mail_stats() {
	bloomctl stats --json | jq -c ".senders | $1"
}

test_policy_answers() {
	start
	same "$(ask sender=u@example.net)" "$rejection"
	same "$(ask sender=u@example.org unknown=u@example.net)" action=DUNNO
	same "$(ask sender=)" action=DUNNO
	same "$(ask sender=u@example.net sasl_username=alice)" action=DUNNO
	same "$(ask sender=u@example.net recipient=PostMaster@example.com)" action=DUNNO
	same "$(ask sender=u@example.net recipient=postmasters@example.com)" "$rejection"
	same "$({ request sender=a@example.net; request sender=a@example.org; } | talk policy | words)" \
		"$rejection action=DUNNO"
	same "$(mail_stats '[.queries, .confirmed_hits, .refused, .lists[0].refusals]')" '[8,3,3,3]'
	has "$(bloomctl stats)" 'sender list spam'
}

test_clients_are_judged_by_lists_that_cover_port_25() {
	start
	bloomctl ip add web 203.0.113.1 --ports 80
	bloomctl ip add smtp 203.0.113.2 2001:db8::/48 --ports 25
	bloomctl ip add all 203.0.113.3 203.0.113.4
	bloomctl ip add friends 203.0.113.4 --allow
	same "$(for client in 203.0.113.{1..5} 2001:db8::1 unknown; do
		ask sender= client_address="$client"
	done | awk 'NF { print $NF }' | words)" 'action=DUNNO smtp all action=DUNNO action=DUNNO smtp action=DUNNO'
}

# Many requests within a second are answered from an index of the lists.
test_a_busy_server_sees_a_new_ban() {
	local host

	start
	bloomctl ip add bans 203.0.113.{1..9}
	for host in {0..999}; do
		request sender= client_address="$((host % 2 ? 203 : 198)).0.113.$((host % 20))"
	done >requests
	same "$(talk policy <requests | grep -c REJECT)" 250
	bloomctl ip add bans 198.0.113.0/29
	same "$(talk policy <requests | grep -c REJECT)" 450
}

test_socketmap_answers() {
	start
	same "$(printf '20:sender u@example.net,9:sender <>,' | talk map)" \
		'42:OK REJECT sender is on the block list spam,9:NOTFOUND ,'
	same "$(printf 'sender u@example.net' | talk map)" '9:NOTFOUND ,'
	same "$(printf '99999999999:' | talk map)" '9:NOTFOUND ,'
	same "$(mail_stats .undecided)" 2
}

test_changes_count_at_once() {
	start
	for round in {1..10}; do
		same "$(ask "sender=u@$round.example")" action=DUNNO
		if ((round % 2)); then
			bloomctl sender add spam "$round.example"
		else
			echo "$round.example" | bloomctl sender load spam -
		fi
		same "$(ask "sender=u@$round.example")" "$rejection"
	done
	bloomctl sender destroy spam
	same "$(ask sender=u@10.example)" action=DUNNO
}

test_no_gap_while_a_list_is_replaced() {
	local loader

	start
	for round in {1..40}; do
		printf '%s\n' example.net "$round.example" | bloomctl sender load spam -
	done >/dev/null &
	loader=$!
	request sender=u@example.net >one
	while kill -0 $loader 2>/dev/null; do
		same "$(perl -0777 -ne 'print $_ x 200' one | talk policy | sort -u | xargs)" "$rejection"
	done
	wait $loader
}

test_a_sender_cannot_add_lines() {
	local sender=$'a\naction=OK \e[2J@example.net'

	start
	same "$(printf '%d:sender %s,' $((${#sender} + 7)) "$sender" | talk map)" \
		'42:OK REJECT sender is on the block list spam,'
	same "$(wc -l <log)" 1
	has "$(<log)" 'sender=a\x0aaction=OK\x20\x1b[2J@example.net'
}

test_what_it_cannot_decide_passes() {
	start
	same "$(ask "sender=$(printf '%070000d' 0)@example.net")" action=DUNNO
	has "$(<log)" 'longer than 64 KiB'
	kill "$server"
	printf x | dd of="$(echo "$BLOOMCTL_STATE"/*.snd)" conv=notrunc status=none
	start
	same "$(ask sender=u@example.net)" action=DUNNO
	has "$(<log)" "cannot decide, so the mail passes: the stored copy of list 'spam' is damaged"
	echo example.net | bloomctl sender load spam -
	same "$(ask sender=u@example.net)" "$rejection"
}

test_1000_connections_and_the_idle_limit() {
	ulimit -n 4096
	start --timeout 2s
	same "$(perl -MIO::Socket::UNIX -e '
		my @all = map { IO::Socket::UNIX->new("sockets/policy") or die "$!\n" } 1 .. 1000;
		print $_ "sender=u\@exam" for @all;
		print $_ "ple.net\n\n" for reverse @all;
		alarm 20;
		print <$_> for @all' | grep -c "$rejection")" 1000
}

test_sockets_from_systemd_and_the_default() {
	ip link set lo up
	bloomctl sender add spam example.net
	mkdir sockets
	systemd-socket-activate -E BLOOMCTL_STATE -l "$PWD/sockets/map" -l "$PWD/sockets/policy" \
		--fdname socketmap:policy bloomctl sender serve &
	eventually test -S sockets/policy
	same "$(ask sender=u@example.net)" "$rejection"
	has "$(printf '20:sender u@example.net,' | talk map)" 'OK REJECT'
	same "$(ss -Hltn)" ''
	bloomctl sender serve &
	eventually bash -c 'ss -Hltn | grep -q 127.0.0.1:10045'
	refused 'already in use' bloomctl sender serve
	refused 'unix:PATH or inet:HOST:PORT' bloomctl sender serve --policy 10045
}

run_tests "$@"
