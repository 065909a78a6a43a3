# Workers without public addresses, which reach the internet through the gateway. See docs/fleet.md.
config:
  clawfleet:controlPlane:
    schedulable: false
  clawfleet:nodePools:
    workers:
      count: 3
      serverType: cpx42
      private: true
