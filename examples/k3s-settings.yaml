# Further keys of k3s's config.yaml. See docs/fleet.md.
config:
  clawfleet:k3s:
    kubelet-arg: [max-pods=200]
    etcd-expose-metrics: true
    tls-san: [kubernetes.example.com]
