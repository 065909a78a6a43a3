#!/bin/sh
# Runs in a busybox container on a control-plane node that is about to leave etcd.
# A removed member gets a tombstone file. At its next start k3s takes that as a request to join again, and systemd
# restarts k3s by itself. So from now until the server's next boot, k3s does not start while the file is there.
set -eu

folder=/host/run/systemd/system/k3s.service.d
mkdir -p "$folder"
printf '[Service]\nExecStartPre=/usr/bin/test ! -e /var/lib/rancher/k3s/server/db/etcd/tombstone\n' \
  >"$folder/stay-out.conf"
chroot /host systemctl daemon-reload
