#!/bin/bash
# Runs k3s.service from its unit file. With no daemon behind it, time moves on whenever someone asks for the state.
set -euo pipefail
[[ ${*: -1} == k3s.service ]] || exit 0
cd /run/test

shopt -s nullglob
setting() { sed -n "s/^$1=//p" /etc/systemd/system/k3s.service /{etc,run}/systemd/system/k3s.service.d/*.conf; }

start() {
  echo "$RANDOM$RANDOM" >InvocationID
  echo activating >ActiveState
  rm -f queued running
  (
    set -a
    # shellcheck source=/dev/null
    source "$(setting EnvironmentFile)"
    mapfile -t commands < <(setting ExecStartPre && setting ExecStart)
    for command in "${commands[@]}"; do eval "$command" || exit; done
  ) >>k3s.log 2>&1
}

case $1 in
  start) start ;;
  # The old run is still there when the first question comes.
  restart) echo 1 >queued ;;
  show)
    if [[ $4 == InvocationID ]]; then
      if [[ -s queued ]]; then
        : >queued
      elif [[ -e queued || ! -e running ]]; then
        start || true
      elif [[ $(<running) == short-lived ]] && (($(<slept) - $(<started) >= 15)); then
        start || true
      fi
    fi
    cat "$4"
    ;;
esac
