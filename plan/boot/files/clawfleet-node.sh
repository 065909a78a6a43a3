#!/bin/bash
# Turns stock Ubuntu into a k3s node. systemd reruns `boot` until it succeeds, so every step can be repeated.
set -euo pipefail
# shellcheck source=host.sh
source /usr/local/lib/clawfleet/host.sh
# shellcheck source=k3s-release.sh
source /usr/local/lib/clawfleet/k3s-release.sh
# shellcheck source=/dev/null
source /etc/clawfleet/node.env

STATE=/var/lib/clawfleet
FOUND=/etc/clawfleet/found
DROP_INS=/etc/rancher/k3s/config.yaml.d
SERVER=/var/lib/rancher/k3s/server

# A host has only those of these scripts that it needs.
optional() { [[ ! -e /usr/local/sbin/clawfleet-$1.sh ]] || "/usr/local/sbin/clawfleet-$1.sh" "${@:2}"; }

# Runs again on live hosts, for each new revision.
prepare() {
  optional routes
  if [[ -v ROUTES ]]; then systemctl enable --now clawfleet-routes.timer; else ip route flush proto 177 || true; fi
  install_packages nftables openssl open-iscsi nfs-common cryptsetup dmsetup
  printf '%s\n' iscsi_tcp dm_crypt >/etc/modules-load.d/longhorn.conf
  modprobe -a iscsi_tcp dm_crypt
  sysctl -qp /etc/sysctl.d/90-clawfleet.conf
  # An earlier release may have started its DHCP client beside the image's.
  if [[ -e $PRIVATE_UNIT ]] && find_private_card; then stop_other_dhcp; fi
  systemctl enable --now iscsid.service clawfleet-certificates.timer
  # multipathd would seize Longhorn's devices, and NFS 4 needs no rpcbind.
  systemctl mask --now multipathd.socket multipathd.service rpcbind.socket rpcbind.service
  enable_security_updates
  optional volume grow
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
    sync -f "$STATE"
    mv "$STATE/start.new" "$STATE/start.yaml"
  fi
  rm -rf "$FOUND"
}

boot() {
  mkdir -p "$STATE"
  [[ -s $STATE/first-boot ]] || date +%s >"$STATE/first-boot"
  prepare
  fetch_k3s "$STATE/k3s"
  mv "$STATE/k3s" "$K3S"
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
  for part in routes volume logins; do optional "$part"; done
  # A founder that loses its data, or drops it on being removed from etcd, must not found again.
  if [[ -e $STATE/booted ]]; then cp /etc/clawfleet/join.yaml "$STATE/start.yaml"; fi
  mkdir -p "$DROP_INS"
  cp "$STATE/start.yaml" "$DROP_INS/10-start.yaml"
  {
    echo "node-ip: $PRIVATE_IP"
    echo "flannel-iface: $PRIVATE_NIC"
    if [[ $ROLE == server ]]; then echo "advertise-address: $PRIVATE_IP"; fi
  } >"$DROP_INS/20-address.yaml"
}

case ${1:-} in
  boot | prepare | prestart) "$1" ;;
  *) fail "usage: $0 boot|prepare|prestart" ;;
esac
