#!/bin/bash
# A release of k3s. It notes what it was started with; the kubelet-arg stand-in=... says how it then behaves.
set -euo pipefail
version=@VERSION@
mood=healthy
cd /run/test

case $1 in
  --version) echo "k3s version $version (stand-in)" ;;
  kubectl) [[ $(<running) != unready ]] ;;
  # The kubelet's part: it runs the command of each static pod, whose volumes have the same paths inside and out.
  static-pods)
    for manifest in /var/lib/rancher/k3s/agent/pod-manifests/*; do
      # It makes no sandbox while it cannot read its resolv.conf (Kubernetes, pkg/kubelet/network/dns/dns.go).
      [[ -e $manifest && -e $(<resolv-conf) ]] || continue
      /usr/bin/python3 - "$manifest" >>pods <<'EOF'
import json, subprocess, sys
spec = json.load(open(sys.argv[1]))["spec"]
[container], [volume] = spec["containers"], spec["volumes"]
assert container["volumeMounts"] == [{"name": volume["name"], "mountPath": volume["hostPath"]["path"]}]
subprocess.run(["busybox", *container["command"]], check=True)
print(container["image"])
EOF
    done
    ;;
  server | agent)
    config=$(cat /etc/rancher/k3s/config.yaml /etc/rancher/k3s/config.yaml.d/*.yaml)
    if [[ $config =~ stand-in=([a-z-]+) ]]; then mood=${BASH_REMATCH[1]}; fi
    printf '%s\n' "$config" "version: $version" "role: $1" >start.yaml
    resolv=/dev/null
    if [[ $config =~ resolv-conf=([a-z/.-]+) || $config =~ resolv-conf:\ ([a-z/.-]+) ]]; then resolv=${BASH_REMATCH[1]}; fi
    echo "$resolv" >resolv-conf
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
