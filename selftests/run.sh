#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Runs the selftests on this kernel and in the guests, and counts their TAP.
# Usage: run.sh [native|sanitized|6.1|6.12 [TEST...]]
set -uo pipefail
cd "$(dirname "$0")/.." || exit

native=(crashes.sh damage.sh endurance.sh growth.sh limits.sh scale.sh
	frames verdicts ports traffic sight attach.sh
	filters filters_exact filters_inexact filter.sh
	hashes rates example.sh guava.sh tables lists.sh input.sh forms.sh reader
	feeds.sh worker protect.sh links.sh replies.sh timed.sh replay.sh
	boot.sh backup.sh syslog.sh doctor.sh fail2ban.sh crowdsec.sh
	senders.sh serve.sh postfix.sh views.sh shield.sh
	scan_ipv6 scan.sh scan_logs.sh scan_hosts.sh install.sh manual.sh readme.sh)
sanitized=(fuzz.sh input.sh forms.sh senders.sh serve.sh scan.sh scan_logs.sh filter.sh
	backup.sh boot.sh links.sh damage.sh)
module=(ioctl ioctl32 mapping kfunc module.sh filters filters_exact filters_inexact stress)
packets=(frames ports)
# These are slow under emulation, so CI has only the oldest kernel run them.
slow=(source_filter.sh devices.sh verdicts traffic sight verifier.sh)
# These test the tool more than the kernel, so CI has one guest run them.
tool=(filter.sh persist.sh sender_module.sh doctor_module.sh clock.sh)
# Poison and red zones for the caches that the module draws on. They double the
# verifier's time, so the other tests get boots without them.
poison='slub_debug=FZP,kmalloc-*;FZPU,bloom_filter'

# A program that dies, or stops short of its plan, is a failure of its own.
run_program() {
	local program=(selftests/rig/sandbox.sh "build/${SANITIZED:+sanitized/}selftests/$1") log status=0

	[[ $1 != *.sh ]] || program=("selftests/$1")
	log=$(mktemp)
	"${program[@]}" </dev/null 2>&1 | tee "$log" |
		grep --line-buffered -vE '^(TAP|1\.\.|# +(RUN|OK|Starting|PASSED|Totals))' || status=$?
	if ! grep -q '^not ok ' "$log"; then
		((status == 0)) && grep -qx "1\.\.$(grep -c '^ok ' "$log")" "$log" ||
			echo "not ok $1 did not finish"
	fi
	rm "$log"
}

# A report fails the run even if its process was expected to fail, or had no stderr.
run_sanitized() {
	local reports report

	reports=$(mktemp -d)
	chmod 1777 "$reports"
	SANITIZED=$reports "$0" here "$@"
	for report in "$reports"/*; do
		[[ -e $report ]] || continue
		head -n 40 "$report" | sed 's/^/# /'
		echo "not ok a sanitizer has reported"
	done
	rm -r "$reports"
}

# run_guest KERNEL TEST...
run_guest() {
	local -x GUEST_OPTIONS=$poison GUEST_THREAD=multi

	# Before 8.1, one thread of QEMU can run kernel code that the other has since
	# patched, and die on an int3. Each change of an XDP program patches some.
	[[ " ${module[*]} " == *" $2 "* ]] || GUEST_OPTIONS='' GUEST_THREAD=single
	selftests/rig/guest.sh "build/cache/linux-$1" selftests/run.sh here "${@:2}"
}

run_place() {
	local place=$1

	shift
	if [[ $place == native ]]; then
		(($#)) || set -- "${native[@]}"
		"$0" here "$@"
	elif [[ $place == sanitized ]]; then
		[[ $* != all ]] || set -- fuzz.sh "${native[@]}"
		(($#)) || set -- "${sanitized[@]}"
		run_sanitized "$@"
	elif (($#)); then
		run_guest "$place" "$@"
	else
		run_guest "$place" "${module[@]}" && run_guest "$place" "${packets[@]}" "${slow[@]}" &&
			run_guest "$place" "${tool[@]}" attach.sh
	fi || echo "not ok $place did not finish"
}

# Places run side by side, so each line says where it is from.
run_labelled() {
	run_place "$@" | sed -uE "s/^(#|(not )?ok( [0-9]+)?) /&$1: /"
}

# A job for each CPU. The guests take longest, and so start first.
run_everything() {
	{
		printf '%s\n' "6.1 ${packets[*]} ${slow[*]}" "6.12 ${packets[*]} ${tool[*]}" {6.1,6.12}" ${module[*]}"
		printf 'sanitized %s\n' "${sanitized[@]}"
		printf 'native %s\n' "${native[@]}"
	} | xargs -L 1 -P "$(nproc)" "$0" job || echo "not ok a job was killed"
}

if [[ ${1:-} == job ]]; then
	run_labelled "${@:2}"
	exit
elif [[ ${1:-} == here ]]; then
	[[ -z ${GUEST:-} ]] || echo "# Linux $(uname -r)"
	[[ -z ${GUEST:-} ]] || insmod "build/kmod-${GUEST##*-}/bloom.ko" || exit
	for name in "${@:2}"; do
		run_program "$name"
	done
	exit 0
fi

results=$(mktemp)
trap 'rm "$results"' EXIT
if (($#)); then
	run_labelled "$@"
else
	run_everything
fi | tee "$results"
awk '
	/^ok .*# SKIP/ { skipped++; next }
	/^ok / { passed++ }
	/^not ok / { failed++ }
	END {
		printf "%d passed, %d failed", passed, failed
		print skipped ? ", " skipped " skipped" : ""
		exit failed || !passed
	}' "$results"
