#!/bin/sh
# Runs in a busybox container: copies the bundle to the host and has systemd run the update.
set -eu
incoming=/var/lib/clawfleet/incoming
rm -rf "/host$incoming"
mkdir -p "/host$incoming"
chmod 700 "/host$incoming"
cp -Rp /bundle/..data/. "/host$incoming"
exec chroot /host systemd-run --wait --pipe --collect --quiet bash "$incoming/usr/local/sbin/clawfleet-update.sh"
