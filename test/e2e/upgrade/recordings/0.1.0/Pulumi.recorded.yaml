# The shape of prod, with a gateway, a pinned pool, SSH, DNS and Let's Encrypt.
config:
  clawfleet:controlPlane: { count: 3, serverType: cpx22, locations: [fsn1, nbg1, hel1], schedulable: false }
  clawfleet:nodePools:
    workers: { count: 3, serverType: cpx42, locations: [fsn1] }
    db: { serverType: cpx32, storage: false, taints: ["db=only:NoSchedule"] }
  clawfleet:workloads:
    mysql: { pool: db }
  clawfleet:access:
    apiCidrs: [203.0.113.0/24]
    webCidrs: [198.51.100.0/24]
    sshCidrs: [203.0.113.7]
    sshKeys: [ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIF6YomNwqCobULsDkvAoXHLmZmjRugSQC+R42hXwCJP+]
  clawfleet:domain: claw.example.com
  clawfleet:dns: { zone: example.com }
  clawfleet:storage: { replicas: 3 }
  clawfleet:protect: true
