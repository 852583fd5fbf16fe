#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# What make install ships, used from where it lands. The packages' own tests are
# in selftests/packages.
# shellcheck source=selftests/lib/tap.sh
source "$(dirname "$0")/lib/tap.sh"

install_to_prefix() {
	make -s -C "$root" install CC=false \
		DESTDIR="$PWD/stage" PREFIX="$PWD/prefix"
	test ! -e prefix
	mv "stage$PWD/prefix" prefix
	export PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig LD_LIBRARY_PATH=$PWD/prefix/lib
}

declared() {
	cat prefix/include/*.h | cc -E -Iprefix/include - | grep -oP '\bbloomctl_\w+(?=\()' | sort -u
}

test_ships_all_of_dist() {
	install_to_prefix
	for file in "$root"/user/dist/*/*; do
		[[ $file == *.@([ch]|awk) || $(find stage prefix -name "${file##*/}") ]] ||
			fail "$file is not installed"
	done
	same "$(find stage -type f)" stage/etc/fail2ban/action.d/bloomctl.conf
	same "$(find stage prefix -type l -printf '%f %l')" 'libbloomctl.so libbloomctl.so.0'
	exits 1 grep -rIE '@[A-Z]+@|/usr/(bin|libexec)/bloomctl' stage prefix --exclude='*.md'
}

test_systemd_accepts_the_units() {
	local units=$PWD/prefix/lib/systemd/system

	install_to_prefix
	has "$(<"$units/bloomctl.service")" "ExecStart=$PWD/prefix/bin/bloomctl restore"
	SYSTEMD_UNIT_PATH=$units: exits 0 systemd-analyze verify --man=no "$units"/*
	same "$(grep bloomctl <<<"$out$err")" ''
}

test_the_library_exports_what_the_headers_declare() {
	install_to_prefix
	nm -D --defined-only prefix/lib/libbloomctl.so | awk '$2 != "A" { print $3 }' |
		sed 's/@@BLOOMCTL_0$//' | sort | diff <(declared) -
}

test_a_program_builds_with_pkg_config() {
	local -a flags

	install_to_prefix
	same "bloomctl $(pkg-config --modversion libbloomctl)" "$(bloomctl --version)"
	read -ra flags < <(pkg-config --cflags --libs libbloomctl)
	cc "$root/user/examples/filter.c" "${flags[@]}" -o example
	has "$(ldd example)" "$PWD/prefix/lib/libbloomctl.so.0"
	same "$(./example ./visits 1 /a /b /a | words)" "/a /b"
}

test_each_header_stands_alone() {
	install_to_prefix
	for header in prefix/include/{.,bloomctl}/*.h; do
		cc -std=c99 -pedantic -Wall -Wextra -Werror -fsyntax-only "$header"
	done
}

test_cplusplus_links_every_function() {
	install_to_prefix
	{
		printf '#include "%s"\n' prefix/include/*.h
		declared | sed 's/.*/auto *use_& = &;/'
	} | c++ -std=c++23 -x c++ -shared -fPIC -Wl,-z,defs - -Lprefix/lib -lbloomctl
}

run_tests "$@"
