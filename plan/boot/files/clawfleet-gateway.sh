#!/bin/bash
# Runs at every boot of the gateway, whose Hetzner firewall decides who gets this far.
set -euo pipefail
# shellcheck source=host.sh
source /usr/local/lib/clawfleet/host.sh
# shellcheck source=/dev/null
source /etc/clawfleet/gateway.env

install_packages nftables
wait_for_private_address "$SUBNET"
nft -f /etc/clawfleet/gateway.nft
sysctl -qw net.ipv4.ip_forward=1
log "forwarding the Kubernetes API to $API_ADDRESS, and private nodes to the internet"
# Last, so that trouble with a package mirror never closes the API.
enable_security_updates
# Unlike a node, the gateway has nothing to drain. This file sorts after the one that forbids reboots.
cat >/etc/apt/apt.conf.d/zzz-clawfleet-gateway <<'EOF'
Unattended-Upgrade::Automatic-Reboot "true";
Unattended-Upgrade::Automatic-Reboot-Time "03:30";
EOF
