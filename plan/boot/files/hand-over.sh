#!/bin/sh
# Runs in a busybox container: copies the bundle to the host and has systemd run the update, which so outlives the pod.
set -eu

incoming=/var/lib/clawfleet/incoming
log=/var/log/clawfleet-update.log

# The host's flock, since not every build of busybox has one.
lock() { chroot /host flock "$@"; }
discard() { rm -rf "/host$incoming"; }

exec 8>/host/run/clawfleet-hand-over.lock 9>/host/run/clawfleet-update.lock
lock 8
# The update of an earlier pod may still be reading its bundle.
if ! lock -n 9; then
  echo "clawfleet: waiting for an earlier update to end" >&2
  lock 9
fi

discard
mkdir -p "/host$incoming"
# The names at the top of a Secret volume are links into ..data.
if ! cp -Rp /bundle/..data/. "/host$incoming"; then
  discard
  echo "clawfleet: the bundle could not be copied to the host; nothing was changed" >&2
  exit 1
fi
chmod 700 "/host$incoming"
: >"/host$log"
lock -u 9

# To a file: with --pipe, the end of this pod would make the update's next message fail, and the update with it.
chroot /host systemd-run --wait --collect --quiet --description="clawfleet update" \
  --property="StandardOutput=append:$log" /bin/bash "$incoming/usr/local/sbin/clawfleet-update.sh" &
runner=$!
# The host's tail, since busybox's cannot end with a process.
chroot /host tail -n +1 -f -s 0.2 --pid="$runner" "$log" >&2 &
status=0
wait "$runner" || status=$?
wait

# An update that was killed, or never started, may have left its files there.
lock 9
discard
exit "$status"
