# Balancers for Services of your own, which listen on node ports. See docs/fleet.md.
config:
  clawfleet:nodePools:
    workers:
      count: 2
      labels:
        tier: gold
  clawfleet:loadBalancers:
    extra:
      shop:
        algorithm: least_connections
        listeners:
          - port: 8080
            protocol: http
            targetPort: 31080
            healthCheck:
              path: /healthz
          # With a certificate, which needs a domain on Hetzner DNS:
          # - { port: 443, protocol: https, targetPort: 31080, domains: [shop.example.com], redirectHttp: true }
        targets:
          pools: [workers]
      mqtt:
        public: false
        listeners:
          - port: 1883
            targetPort: 31883
        targets:
          labels: [tier=gold]
