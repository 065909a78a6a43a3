# The stack of 0.2.0, with an autoscaled pool, monitoring, an operator and a namespace behind the edge.
config:
  clawfleet:controlPlane: { count: 3, serverType: cpx22, locations: [fsn1, nbg1, hel1], schedulable: false }
  clawfleet:nodePools:
    workers: { count: 3, serverType: cpx42, locations: [fsn1], private: true, volume: 200Gi }
    burst: { serverType: cpx42, locations: [fsn1], autoscale: { max: 4, fallbackType: ccx33 }, maxUnavailable: 50% }
  clawfleet:network:
    routes: [{ destination: 192.168.0.0/24, gateway: 10.0.2.2 }]
  clawfleet:loadBalancers:
    extra:
      mqtt: { listeners: [{ port: 1883, targetPort: 31883 }], targets: { pools: [workers] } }
  clawfleet:registries:
    docker.io: { mirrors: [https://mirror.example.com] }
  clawfleet:storage: { replicas: 3, encrypted: true }
  clawfleet:backups:
    { endpoint: https://s3.sandbox.invalid, bucket: claw, accessKey: recorded, secretKey: made-up-for-the-sandbox }
  clawfleet:monitoring: { webhook: https://alerts.sandbox.invalid/hook, heartbeat: https://alerts.sandbox.invalid/beat }
  clawfleet:access:
    operators:
      on-call: { role: edit }
  clawfleet:ingress: { namespaces: [wiki] }
  clawfleet:domain: claw.example.com
  clawfleet:dns: { zone: example.com }
  clawfleet:protect: true
