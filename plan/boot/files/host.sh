# shellcheck shell=bash
# What nodes and the gateway have in common.

log() { echo "clawfleet: $*" >&2; }

fail() {
  log "$@"
  exit 1
}

# Only what is missing: an upgrade would restart iscsid under mounted volumes.
install_packages() {
  local name missing=()
  for name; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$name" 2>/dev/null) == installed ]] || missing+=("$name")
  done
  ((${#missing[@]})) || return 0
  export DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1
  # After a power cut in mid-install apt refuses to work until this has run.
  dpkg --configure -a || true
  apt-get -q update
  apt-get -q -o DPkg::Lock::Timeout=300 install -y --no-install-recommends "${missing[@]}"
}

enable_security_updates() {
  install_packages unattended-upgrades
  systemctl enable --now apt-daily.timer apt-daily-upgrade.timer
}

# Sets PRIVATE_NIC and PRIVATE_IP if a card has an address in the range $1.
find_private_address() {
  local address
  read -r _ PRIVATE_NIC _ address _ < <(ip -o -4 address show to "$1") || return 1
  PRIVATE_IP=${address%/*}
}

PRIVATE_UNIT=/etc/systemd/network/50-clawfleet-private.network

# Sets CARD and MAC. The private card's name varies with the server type; its MAC address begins with 86.
find_private_card() {
  read -r CARD _ MAC _ < <(ip -brief link show | awk '$3 ~ /^86:/') || return 1
  CARD=${CARD%@*}
}

# On some images Hetzner's hc-utils starts a client for each private card. Two on one card lose its routes.
stop_other_dhcp() { systemctl mask --now "hc-net-ifup@$CARD.service"; }

# Hetzner attaches the private card after boot, and the image may miss that event.
wait_for_private_address() {
  local seen=0
  for _ in {1..150}; do
    if find_private_address "$1"; then
      log "private address $PRIVATE_IP on $PRIVATE_NIC"
      return
    fi
    # The image gets 20 seconds from the card's arrival.
    if find_private_card && ((seen++ == 10)); then
      log "starting DHCP on $MAC"
      stop_other_dhcp
      printf '[Match]\nMACAddress=%s\n[Link]\nMTUBytes=1450\n[Network]\nDHCP=ipv4\n' "$MAC" >"$PRIVATE_UNIT"
      networkctl reload
    fi
    sleep 2
  done
  fail "no address in $1; is this server attached to the network?"
}
