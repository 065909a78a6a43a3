# 200 people, with their agents on nodes of their own. See docs/capacity.md.
config:
  clawfleet:controlPlane:
    count: 3
    serverType: cpx22
    schedulable: false
  clawfleet:nodePools:
    platform: { count: 3, serverType: cpx32 }
    agents: { count: 8, serverType: cpx52 }
  clawfleet:app:
    agentPools: [agents]
  clawfleet:capacity:
    users: 200
    liteInstances: 200
    desktops: 20
  clawfleet:storage:
    volumes: { workspaces: 80Gi }
