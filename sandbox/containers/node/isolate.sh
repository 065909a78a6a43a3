#!/bin/bash
# Usage: isolate.sh NAME NETWORK_PID VARIABLE=VALUE...
# Runs boot.sh with only those variables, in namespaces and cgroups of its own, and removes the cgroups when it ends.
# This script is not among the processes that the sandbox kills, so that it gets to do that however the sandbox ends.
set -euo pipefail
name=$1 network=$2
shift 2

groups=()
if [[ -e /sys/fs/cgroup/cgroup.controllers ]]; then
  # In cgroup v2 a group with processes of its own can give no controllers to a child, so ours cannot be the parent.
  groups=("/sys/fs/cgroup/$name")
else
  while IFS=: read -r _ controllers current; do
    hierarchy=/sys/fs/cgroup/${controllers#name=}
    [[ -n $controllers ]] || hierarchy=/sys/fs/cgroup/unified
    if [[ -d $hierarchy$current ]]; then groups+=("$hierarchy${current%/}/$name"); fi
  done </proc/self/cgroup
fi

remove_groups() {
  # The kernel needs a moment to end the containers.
  for _ in {1..150}; do
    local left=
    for group in "${groups[@]}"; do
      [[ ! -d $group ]] || find "$group" -depth -type d -delete 2>/dev/null || left=yes
    done
    [[ $left ]] || return 0
    sleep 0.2
  done
}
trap remove_groups EXIT

(
  for group in "${groups[@]}"; do
    mkdir "$group"
    if [[ -e $group/cpuset.mem_exclusive ]]; then
      for file in cpuset.cpus cpuset.mems; do cat "$group/../$file" >"$group/$file"; done
    fi
    # Otherwise the whole node would weigh as much as one busy process.
    if [[ -e $group/cpu.shares ]]; then echo 8192 >"$group/cpu.shares"; fi
    echo "$BASHPID" >"$group/cgroup.procs"
  done
  exec env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin "$@" nsenter --net="/proc/$network/ns/net" \
    unshare --mount --pid --uts --ipc --cgroup --fork --kill-child bash "${BASH_SOURCE%/*}/boot.sh"
)
