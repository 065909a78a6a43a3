# Survives the loss of any one server. The fourth worker is where Longhorn rebuilds a lost replica.
config:
  clawfleet:controlPlane:
    count: 3
    serverType: cpx22
    locations: [fsn1, nbg1, hel1]
    schedulable: false
  clawfleet:nodePools:
    workers:
      count: 4
      serverType: cpx42
      locations: [fsn1]
      storage: true
  clawfleet:storage:
    replicas: 3
  clawfleet:protect: true
