#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Boots a kernel under QEMU, with no network and this machine's files read-only,
# and runs a command in it from the current directory. Prints what the command
# prints, and exits with its status.
# Any warning of the kernel fails it. GUEST_OPTIONS adds to the kernel's command line.
# With GUEST_THREAD=single, its two CPUs take turns.
# Usage: guest.sh KERNEL_DIRECTORY COMMAND...
set -euo pipefail
PATH=$PATH:/usr/sbin

kernel=$(realpath "$1")
shift
release=$(<"$kernel/release")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

mkdir -p "$work"/initramfs/{bin,dev,lower,modules,root,scratch}
cp /bin/busybox "$work/initramfs/bin/"
cp "$(dirname "$0")/guest-init.sh" "$work/initramfs/init"
drivers=(virtio_pci 9pnet_virtio 9p overlay veth sch_ingress cls_bpf)
# The debug kernel has no other kinds of device.
[[ $kernel == *-debug ]] || drivers+=(tun 8021q dummy bonding wireguard ppp_async
	ipip sit ip6_tunnel ip_gre ip_vti xfrm_interface)
modprobe -d "$kernel" -S "$release" --show-depends -a "${drivers[@]}" |
	awk '$1 == "insmod" && !seen[$2]++ { print $2 }' >"$work/modules"
number=100
while read -r module; do
	xz -dcf "$module" >"$work/initramfs/modules/$number.ko"
	number=$((number + 1))
done <"$work/modules"
{
	printf 'export SEED=%q STRESS_ROUNDS=%q\n' "${SEED:-0}" "${STRESS_ROUNDS:-}"
	printf 'export GUEST=%q\ncd %q\n' "$kernel" "$PWD"
	printf '%q ' "$@"
} >"$work/initramfs/command"
(cd "$work/initramfs" && find . | cpio --quiet -o -H newc) >"$work/initrd"

# Not "quiet", which keeps warnings and lockdep's reports off the console.
options='console=ttyS0 loglevel=5 panic=-1 oops=panic mitigations=off fb_tunnels=none'
# On a busy host, the timer can miss the test that the kernel gives it at boot.
options+=' no_timer_check'
# QEMU can reuse the code that it has translated only at the same address.
options+=' norandmaps'
# It is slow to copy and clear memory, above all by the byte, as ERMS would have it.
options+=' init_on_alloc=0'
timeout --foreground "${GUEST_TIMEOUT:-900}" qemu-system-x86_64 -nodefaults -no-reboot -display none \
	-accel tcg,thread="${GUEST_THREAD:-multi}" -M q35 -cpu max,la57=off,erms=off,fsrm=off \
	-smp 2 -m "${GUEST_MEMORY:-2G}" -nic none \
	-kernel "$kernel/vmlinux" -initrd "$work/initrd" \
	-append "$options ${GUEST_OPTIONS:-}" \
	-virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap \
	-serial "file:$work/console" -serial file:/dev/stdout -serial "file:$work/status" \
	</dev/null | cat

status=$(tr -dc 0-9 <"$work/status")
if [[ -z $status ]] || grep -qE 'BUG|WARNING:|Oops|Call Trace' "$work/console"; then
	echo "# the guest's kernel failed:"
	sed 's/^/# /' "$work/console"
	exit 1
fi
exit "$status"
