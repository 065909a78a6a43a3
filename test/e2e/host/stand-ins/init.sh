#!/bin/bash
# Process 1 of a test machine. Its root is a layer in memory over the real one, so no write reaches the real one.
# It has its own mount namespace, so the mount over /mnt is seen nowhere else.
set -euo pipefail
mount -t tmpfs tmpfs /mnt
cd /mnt
mkdir upper work root
mount -t overlay overlay -o lowerdir=/,upperdir=upper,workdir=work root
cd root
mount -t proc proc proc
# Unlike those under net/, these settings belong to the real machine.
for shared in fs kernel vm; do mount --bind -o ro "proc/sys/$shared" "proc/sys/$shared"; done
for empty in run dev tmp var/lib var/log usr/local/bin usr/local/sbin etc/systemd; do
  mount -t tmpfs -o mode=755 tmpfs "$empty"
done
for device in null urandom; do
  touch "dev/$device"
  mount --bind "/dev/$device" "dev/$device"
done
ln -s /proc/self/fd dev/fd
# Stock Ubuntu has these.
mkdir -p etc/systemd/network etc/modules-load.d run/test
pivot_root . mnt
umount --lazy /mnt
ip link set lo up
echo ready
read -r _ || true
