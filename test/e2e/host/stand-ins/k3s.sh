#!/bin/bash
# A release of k3s. It notes what it was started with; the kubelet-arg stand-in=... says how it then behaves.
set -euo pipefail
version=@VERSION@
mood=healthy
cd /run/test

case $1 in
  --version) echo "k3s version $version (stand-in)" ;;
  kubectl) [[ $(<running) != unready ]] ;;
  server | agent)
    config=$(cat /etc/rancher/k3s/config.yaml /etc/rancher/k3s/config.yaml.d/*.yaml)
    if [[ $config =~ stand-in=([a-z-]+) ]]; then mood=${BASH_REMATCH[1]}; fi
    printf '%s\n' "$config" "version: $version" "role: $1" >start.yaml
    nft list tables >rules
    cp slept started
    if [[ $mood == crashing ]]; then
      echo "level=fatal msg=\"unknown flag, with $(grep '^token:' <<<"$config")\""
      exit 1
    fi
    if [[ $1 == server ]]; then mkdir -p /var/lib/rancher/k3s/server/db/etcd; fi
    echo "$mood" >running
    if [[ $mood != hanging ]]; then echo active >ActiveState; fi
    ;;
esac
