# One server for everything: the cheapest in stock that fits the workloads. Its disk holds the only copy of the data.
config:
  clawfleet:controlPlane:
    count: 1
    serverType: cpx32
    locations: [hel1]
    schedulable: true
  clawfleet:storage:
    replicas: 1
