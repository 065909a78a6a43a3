#!/bin/bash
# Turns stock Ubuntu into a k3s node. systemd reruns `boot` until it succeeds, so every step can be repeated.
set -euo pipefail
# shellcheck source=host.sh
source /usr/local/lib/clawfleet/host.sh
# shellcheck source=/dev/null
source /etc/clawfleet/node.env

STATE=/var/lib/clawfleet
FOUND=/etc/clawfleet/found
DROP_INS=/etc/rancher/k3s/config.yaml.d
SERVER=/var/lib/rancher/k3s/server

prepare_for_longhorn() {
  install_packages nftables open-iscsi nfs-common cryptsetup dmsetup
  printf '%s\n' iscsi_tcp dm_crypt >/etc/modules-load.d/longhorn.conf
  modprobe -a iscsi_tcp dm_crypt
  systemctl enable --now iscsid.service
  # multipathd would seize Longhorn's devices, and NFS 4 needs no rpcbind.
  systemctl mask --now multipathd.socket multipathd.service rpcbind.socket rpcbind.service
}

download() {
  curl -fsSL --retry 5 --retry-all-errors --connect-timeout 15 --max-time 600 \
    -o "$2" "$K3S_RELEASES/${K3S_VERSION/+/%2B}/$1" || fail "could not download $1 of k3s $K3S_VERSION"
}

install_k3s() {
  local arch asset expected actual
  case $(uname -m) in
    x86_64) arch=amd64 asset=k3s expected=$K3S_SHA256_AMD64 ;;
    aarch64) arch=arm64 asset=k3s-arm64 expected=$K3S_SHA256_ARM64 ;;
    *) fail "k3s is not built for $(uname -m)" ;;
  esac
  if [[ -z $expected ]]; then
    download "sha256sum-$arch.txt" "$STATE/checksums"
    expected=$(awk -v asset="$asset" '$2 == asset { print $1 }' "$STATE/checksums")
  fi
  if sha256sum --check --status <<<"$expected  /usr/local/bin/k3s" 2>/dev/null; then return; fi
  download "$asset" "$STATE/download"
  read -r actual _ < <(sha256sum "$STATE/download")
  if [[ $actual != "$expected" ]]; then
    rm "$STATE/download"
    fail "wrong checksum: $asset of k3s $K3S_VERSION has $actual, not ${expected:-one that its release lists}"
  fi
  chmod 755 "$STATE/download"
  mv "$STATE/download" /usr/local/bin/k3s
}

# Any answer counts, whoever signed it: the token's CA hash guards the join itself.
cluster_answers() {
  for _ in 1 2 3; do
    if curl -fsk --max-time 3 -o /dev/null "$JOIN_URL/ping"; then return 0; fi
    sleep 2
  done
  return 1
}

# Decided once per disk. A rebuilt server has the same user data but a later first boot.
choose_start() {
  if [[ ! -e $STATE/start.yaml ]]; then
    local start=/etc/clawfleet/join.yaml
    if [[ -d $FOUND ]] && (($(<"$STATE/first-boot") < FOUND_UNTIL)) && ! cluster_answers; then
      log "founding the cluster"
      install -d -m 700 "$SERVER/tls"
      cp -R "$FOUND/tls/." "$SERVER/tls"
      start=$FOUND/start.yaml
    else
      log "joining the cluster at $JOIN_URL"
    fi
    cp "$start" "$STATE/start.new"
    sync
    mv "$STATE/start.new" "$STATE/start.yaml"
  fi
  rm -rf "$FOUND"
}

boot() {
  mkdir -p "$STATE"
  [[ -s $STATE/first-boot ]] || date +%s >"$STATE/first-boot"
  prepare_for_longhorn
  install_k3s
  wait_for_private_address "$NODES_CIDR"
  choose_start
  systemctl enable k3s.service
  # Until the first server is up a join fails, and k3s.service retries by itself.
  until systemctl start k3s.service; do sleep 5; done
  touch "$STATE/booted"
  log "k3s is up"
}

# Runs before every start of k3s, so that no pod ever runs without the host rules.
prestart() {
  nft -f /etc/clawfleet/node.nft
  wait_for_private_address "$NODES_CIDR"
  # A founder that has lost its data is a joiner like any other.
  if [[ -e $STATE/booted && ! -d $SERVER/db/etcd ]]; then cp /etc/clawfleet/join.yaml "$STATE/start.yaml"; fi
  mkdir -p "$DROP_INS"
  cp "$STATE/start.yaml" "$DROP_INS/10-start.yaml"
  {
    echo "node-ip: $PRIVATE_IP"
    echo "flannel-iface: $PRIVATE_NIC"
    if [[ $ROLE == server ]]; then echo "advertise-address: $PRIVATE_IP"; fi
  } >"$DROP_INS/20-address.yaml"
}

case ${1:-} in
  boot | prestart) "$1" ;;
  *) fail "usage: $0 boot|prestart" ;;
esac
