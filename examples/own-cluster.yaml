# No fleet: ClawManager on a cluster that has classes and a load balancer of its own. See docs/own-cluster.md.
config:
  clawfleet:cluster:
    # pulumi config set --secret --path cluster.kubeconfig <kubeconfig
    kubeconfig: { secure: example }
    storageClasses: { singleWriter: standard, shared: shared }
    web:
      address: 203.0.113.9
