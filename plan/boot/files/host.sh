# shellcheck shell=bash
# What nodes and the gateway have in common.

log() { echo "clawfleet: $*" >&2; }

fail() {
  log "$@"
  exit 1
}

install_packages() {
  export DEBIAN_FRONTEND=noninteractive
  apt-get -q -o DPkg::Lock::Timeout=300 update
  apt-get -q -o DPkg::Lock::Timeout=300 install -y --no-install-recommends "$@"
}

# Sets PRIVATE_NIC and PRIVATE_IP if a card has an address in the range $1.
find_private_address() {
  local address
  read -r _ PRIVATE_NIC _ address _ < <(ip -o -4 address show to "$1") || return 1
  PRIVATE_IP=${address%/*}
}

# Hetzner attaches the private card after boot, and the image may miss that event.
wait_for_private_address() {
  local try mac unit=/etc/systemd/network/50-clawfleet-private.network
  for try in {1..150}; do
    if find_private_address "$1"; then
      log "private address $PRIVATE_IP on $PRIVATE_NIC"
      return
    fi
    # Its name varies with the server type; its MAC address begins with 86.
    mac=$(ip -o link show | grep -o -m1 'link/ether 86:[0-9a-f:]*' | cut -d' ' -f2) || true
    if [[ -n $mac && $try -gt 2 && ! -e $unit ]]; then
      log "starting DHCP on $mac"
      printf '[Match]\nMACAddress=%s\n[Link]\nMTUBytes=1450\n[Network]\nDHCP=ipv4\n' "$mac" >"$unit"
      networkctl reload
    fi
    sleep 2
  done
  fail "no address in $1; is this server attached to the network?"
}
