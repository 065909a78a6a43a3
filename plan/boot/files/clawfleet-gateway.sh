#!/bin/bash
# Runs at every boot of the gateway, whose Hetzner firewall decides who gets this far.
set -euo pipefail
# shellcheck source=host.sh
source /usr/local/lib/clawfleet/host.sh
# shellcheck source=/dev/null
source /etc/clawfleet/gateway.env

command -v nft >/dev/null || install_packages nftables
wait_for_private_address "$SUBNET"
nft -f /etc/clawfleet/gateway.nft
sysctl -qw net.ipv4.ip_forward=1
log "forwarding the Kubernetes API to $API_ADDRESS"
