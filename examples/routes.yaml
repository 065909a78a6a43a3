# Two other networks, reached through a host of yours at 10.0.2.2. See docs/fleet.md.
config:
  clawfleet:network:
    routes:
      - destination: 192.168.0.0/24
        gateway: 10.0.2.2
      - destination: 172.16.8.0/22
        gateway: 10.0.2.2
        pods: true
