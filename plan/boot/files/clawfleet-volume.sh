#!/bin/bash
# Puts this node's Hetzner Volume under Longhorn's data. k3s does not start until that has worked.
set -euo pipefail
shopt -s nullglob
# shellcheck source=host.sh
source /usr/local/lib/clawfleet/host.sh
# shellcheck source=/dev/null
source /etc/clawfleet/node.env

DATA=/var/lib/longhorn
CHOSEN=/var/lib/clawfleet/volume
LABEL=clawfleet-data

await() {
  for _ in {1..60}; do
    if "$@"; then return 0; fi
    sleep 2
  done
  return 1
}

# Once per root disk, before any pod can have a volume attached. Only a lone, blank one is ever formatted.
choose() {
  local device status=0 all=(/dev/disk/by-id/scsi-0HC_Volume_*)
  if ((${#all[@]} == 1)); then
    blkid -p "${all[0]}" >/dev/null || status=$?
    if ((status == 2)); then mkfs.ext4 -q -m 0 -L "$LABEL" "${all[0]}"; fi
  fi
  for device in "${all[@]}"; do
    if [[ $(blkid -p -s LABEL -o value "$device") == "$LABEL" ]]; then
      echo "$device" >"$CHOSEN" && sync "$CHOSEN"
      return
    fi
  done
  return 1
}

is_grown() {
  local rescan
  rescan=/sys/class/block/$(basename "$(realpath "$1")")/device/rescan
  if [[ -w $rescan ]]; then echo 1 >"$rescan"; fi
  (($(blockdev --getsize64 "$1") >= VOLUME_GIB << 30))
}

if ! mountpoint -q "$DATA"; then
  mkdir -p "$DATA"
  # Not even root can write to the bare folder, should the volume ever be unmounted.
  chattr +i "$DATA"
  [[ -s $CHOSEN ]] || await choose || fail "no Hetzner Volume for Longhorn is attached"
  await test -b "$(<"$CHOSEN")" || fail "$(<"$CHOSEN") is gone; attach that volume again, or replace this node"
  mount -t ext4 -o discard "$(<"$CHOSEN")" "$DATA"
fi

if [[ ${1:-} == grow ]]; then
  await is_grown "$(<"$CHOSEN")" || fail "the volume has not grown to $VOLUME_GIB GiB"
  resize2fs "$(<"$CHOSEN")" >&2
fi
