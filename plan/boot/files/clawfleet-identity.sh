#!/bin/bash
# The autoscaler deletes a server, undrained, unless some Node has exactly this provider id. A group's servers share one
# user data, so the id comes from cloud-init, which had it from Hetzner at the first boot.
set -euo pipefail
id=$(</var/lib/cloud/data/instance-id)
[[ $id =~ ^[0-9]+$ ]] || {
  echo "clawfleet: '$id' is not the id of a Hetzner server" >&2
  exit 1
}
printf 'kubelet-arg+:\n  - provider-id=hcloud://%s\n' "$id" >/etc/rancher/k3s/config.yaml.d/30-identity.yaml
