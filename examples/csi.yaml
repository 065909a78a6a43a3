# MySQL and the object store on Hetzner Volumes, everything else on Longhorn. See docs/storage.md#hetzner-volumes-for-the-stores.
# To give the driver a token of its own: pulumi config set --secret --path csi.token
config:
  clawfleet:controlPlane:
    schedulable: false
  clawfleet:nodePools:
    workers:
      count: 2
      serverType: cpx42
      locations: [fsn1]
      storage: true
  clawfleet:csi:
    volumes: [mysql, objectStore]
    location: fsn1
  clawfleet:storage:
    volumes:
      mysql: 20Gi
