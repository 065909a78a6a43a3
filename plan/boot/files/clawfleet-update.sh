#!/bin/bash
# Brings a live node to the bundle in incoming/, or back to what it had if k3s does not come up or starts no pod.
# The last line on stderr says which. After an interruption, hand over any bundle again.
set -euo pipefail

INCOMING=/var/lib/clawfleet/incoming
LIST=/etc/clawfleet/files
# The last files that k3s was known to run with. It stays until a run ends, so later runs inherit it.
BACKUP=/var/lib/clawfleet/backup
# Every path that may differ from the backup. One that the backup lacks did not exist.
TOUCHED=$BACKUP/touched
# A pod that makes a file in PROOFS. As a static pod, which the kubelet reads from a folder, it needs no credentials.
PROOF_SOURCE=$INCOMING/etc/clawfleet/proof-pod.json
PROOF_POD=/var/lib/rancher/k3s/agent/pod-manifests/clawfleet-proof.json
PROOFS=/run/clawfleet-proof

START_SECONDS=300
POD_SECONDS=120
STEADY_SECONDS=30
MAX_STARTS=5

check_bundle() {
  local path
  [[ -s $INCOMING$LIST ]] || fail "the bundle lacks $LIST"
  [[ -s $PROOF_SOURCE ]] || fail "the bundle lacks ${PROOF_SOURCE#"$INCOMING"}"
  while read -r path; do
    [[ -f $INCOMING$path ]] || fail "the bundle lacks $path"
  done <"$INCOMING$LIST"
  # shellcheck source=/dev/null
  source "$INCOMING/etc/clawfleet/node.env"
  sed "/^include /s|\"/|\"$INCOMING/|" "$INCOMING/etc/clawfleet/node.nft" | nft --check -f - ||
    fail "nftables refuses the new host rules"
  mkdir -p "$INCOMING${K3S%/*}"
  fetch_k3s "$INCOMING$K3S"
}

back_up() {
  local path paths
  [[ -e $TOUCHED ]] || rm -rf "$BACKUP"
  install -d -m 700 "$BACKUP"
  touch "$TOUCHED"
  paths=$(sort -u "$LIST" "$INCOMING$LIST" - <<<"$LIST"$'\n'"$K3S")
  cp "$TOUCHED" "$TOUCHED.new"
  while read -r path; do
    if grep -qxF "$path" "$TOUCHED"; then continue; fi
    if [[ -e $path ]]; then cp -p --parents "$path" "$BACKUP"; fi
    echo "$path" >>"$TOUCHED.new"
  done <<<"$paths"
  # A path counts as saved only once its copy is on the disk.
  sync -f "$BACKUP"
  mv "$TOUCHED.new" "$TOUCHED"
  sync -f "$BACKUP"
}

drop_backup() {
  # First, so that half a backup is never taken for a whole one.
  rm "$TOUCHED"
  sync -f "$BACKUP"
  rm -rf "$BACKUP"
}

# Makes every touched path what it is in the tree $1. Renaming leaves running programs their old file.
install_tree() {
  local path paths
  mapfile -t paths <"$TOUCHED"
  for path in "${paths[@]}"; do
    if [[ ! -e $1$path ]]; then
      if [[ -e $path && $path == /etc/systemd/system/* ]]; then systemctl disable --now "${path##*/}" || true; fi
      rm -f "$path" "$path~"
    elif cmp -s "$1$path" "$path"; then
      chmod --reference="$1$path" "$path"
      rm -f "$path~"
    else
      install -D -m "$(stat -c %a "$1$path")" "$1$path" "$path~"
      mv "$path~" "$path"
    fi
  done
  sync -f /etc
  systemctl daemon-reload
}

# Through the installed script, which is the right revision's in both directions.
prepare_host() {
  /usr/local/sbin/clawfleet-node.sh prepare >&2
  # sshd is started by its socket, so it may not be running.
  systemctl try-reload-or-restart ssh.service
}

k3s_property() { systemctl show --value --property "$1" k3s.service; }

k3s_is_ready() {
  [[ $(k3s_property ActiveState) == active ]] || return 1
  [[ $ROLE == agent ]] || timeout 20 "$K3S" kubectl get --raw /readyz --request-timeout=10s &>/dev/null
}

# k3s tells systemd that it is ready before a bad kubelet flag ends it, so one start has to stay ready for a while.
restart_k3s() {
  local deadline now run last since="" starts=0
  last=$(k3s_property InvocationID)
  deadline=$(($(date +%s) + START_SECONDS))
  systemctl restart --no-block k3s.service
  while now=$(date +%s) && ((now < deadline)); do
    run=$(k3s_property InvocationID)
    if [[ -n $run && $run != "$last" ]]; then
      last=$run since="" starts=$((starts + 1))
      ((starts <= MAX_STARTS)) || fail "k3s has exited $MAX_STARTS times"
    fi
    if ((starts > 0)) && k3s_is_ready; then
      since=${since:-$now}
      ((now - since < STEADY_SECONDS)) || return 0
    else
      since=""
    fi
    sleep 5
  done
  fail "k3s is not ready after $START_SECONDS seconds"
}

forget_pod() { rm -rf "$PROOF_POD" "$PROOFS"; }

# A node can be Ready, and keep its running pods, with settings under which no new one starts.
start_pod() {
  # Its own for each run, so that the pod of an interrupted one proves nothing.
  local run=$RANDOM$RANDOM deadline=$(($(date +%s) + POD_SECONDS))
  mkdir -p "$PROOFS" "${PROOF_POD%/*}"
  # The kubelet skips a name that begins with a dot.
  sed "s/@RUN@/$run/g" "$PROOF_SOURCE" >"${PROOF_POD%/*}/.clawfleet"
  mv "${PROOF_POD%/*}/.clawfleet" "$PROOF_POD"
  until [[ -e $PROOFS/$run ]]; do
    (($(date +%s) < deadline)) || fail "the test pod has not started after $POD_SECONDS seconds"
    sleep 1
  done
}

k3s_errors_since() {
  journalctl --unit k3s.service --since "@$1" --output cat --no-pager |
    grep -E 'level=(error|fatal)|^Error|^E[0-9]{4} .*clawfleet-proof' |
    tail -n 3 | sed -E 's/K10[0-9a-f]{64}::[^ "]*/[token]/g' | cut -c -500 || true
}

# Sets STATUS. In the condition of an `if`, bash would carry on past a failing command.
attempt() {
  set +e
  (
    set -e
    "$@"
  )
  STATUS=$?
  set -e
}

# Fails with the message $1 if the rest of the arguments, a command, does.
require() {
  attempt "${@:2}"
  ((STATUS == 0)) || fail "$1"
}

# $1 says why. $2, the evidence, goes next to the verdict, since the Job shows only the last lines.
roll_back() {
  log "putting the previous files back"
  require "the update failed because $1, and the previous files could not be put back from $BACKUP" \
    install_tree "$BACKUP"
  # Whatever failed here on the way forward must not keep k3s down.
  attempt prepare_host
  attempt restart_k3s
  drop_backup
  if [[ -n ${2:-} ]]; then echo "$2" >&2; fi
  ((STATUS == 0)) ||
    fail "the update failed because $1, and k3s does not come up with the previous files either; see journalctl -u k3s"
  fail "the update was rolled back because $1; k3s runs as before"
}

main() {
  local began
  exec 9>/run/clawfleet-update.lock
  flock 9
  trap 'rm -rf "$INCOMING"; forget_pod' EXIT
  # shellcheck source=host.sh
  source "$INCOMING/usr/local/lib/clawfleet/host.sh"
  # shellcheck source=k3s-release.sh
  source "$INCOMING/usr/local/lib/clawfleet/k3s-release.sh"

  require "the update was refused for the reason above; nothing was changed" check_bundle
  require "the current files could not be saved; nothing was changed" back_up
  # shellcheck source=/dev/null
  source "$INCOMING/etc/clawfleet/node.env"

  log "installing the new files"
  attempt install_tree "$INCOMING"
  ((STATUS == 0)) || roll_back "the new files could not be installed"
  attempt prepare_host
  ((STATUS == 0)) || roll_back "the host could not be prepared (see /var/log/clawfleet-update.log)"

  log "restarting k3s"
  began=$(date +%s)
  attempt restart_k3s
  ((STATUS == 0)) || roll_back "k3s $K3S_VERSION did not come up with the new files" "$(k3s_errors_since "$began")"

  log "starting a test pod"
  attempt start_pod
  forget_pod
  ((STATUS == 0)) || roll_back "no new pod started with the new files" "$(k3s_errors_since "$began")"
  drop_backup
  log "k3s $K3S_VERSION runs with the new files"
}

main
