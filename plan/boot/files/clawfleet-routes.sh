#!/bin/bash
# Hetzner's DHCP gives a route to the network's own range and no other. Protocol 177 marks those that we add.
set -euo pipefail
# shellcheck source=host.sh
source /usr/local/lib/clawfleet/host.sh
# shellcheck source=/dev/null
source /etc/clawfleet/node.env

find_private_address "$NODES_CIDR" || wait_for_private_address "$NODES_CIDR"
for range in $ROUTES; do
  ip route replace "$range" via "$ROUTER" dev "$PRIVATE_NIC" onlink proto 177
done
ip route show proto 177 | while read -r range _; do
  [[ " $ROUTES " == *" $range "* ]] || ip route del "$range" proto 177
done

# The resolver started before cloud-init wrote its settings.
if [[ -e /etc/systemd/resolved.conf.d/clawfleet.conf && ! -e /run/clawfleet-dns ]]; then
  systemctl restart systemd-resolved.service
  touch /run/clawfleet-dns
fi
