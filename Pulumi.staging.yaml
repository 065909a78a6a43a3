# The shape of prod on smaller workers.
config:
  clawfleet:controlPlane:
    count: 3
    serverType: cpx22
    locations: [fsn1, nbg1, hel1]
    schedulable: false
  clawfleet:nodePools:
    workers:
      count: 3
      serverType: cpx32
      locations: [fsn1]
      storage: true
  clawfleet:storage:
    replicas: 3
