# Longhorn's data on a Hetzner Volume for each worker. Raise the size to grow them. See docs/fleet.md.
config:
  clawfleet:controlPlane:
    schedulable: false
  clawfleet:nodePools:
    workers:
      count: 3
      serverType: cpx42
      volume: 200Gi
