#!/bin/bash
# k3s renews its one-year certificates only when it starts within 120 days of their end.
set -euo pipefail
shopt -s nullglob
# shellcheck source=/dev/null
source /etc/clawfleet/node.env

# No deeper than this: the agent's folder also holds every container's files.
ends_within() {
  local file
  for file in /var/lib/rancher/k3s/{agent,server/tls{,/etcd,/kube-*}}/*.crt; do
    [[ $file == *-ca.* ]] && continue
    openssl x509 -in "$file" -noout -checkend $(($1 * 86400)) >/dev/null && continue
    echo "$file ends within $1 days"
    return 0
  done
  return 1
}

ends_within 60 || exit 0
if [[ $REBOOTS == true ]] && ! ends_within 30; then
  touch /var/run/reboot-required
else
  flock /run/clawfleet-update.lock systemctl try-restart --no-block k3s.service
fi
