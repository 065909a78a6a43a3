export const EDGE = { namespace: "clawfleet-edge", app: "traefik", metricsPort: 8082 } as const;

/** The edge's certificates: the one that the stack supplies, and the one that cert-manager obtains. */
export const TLS_SECRETS = { own: "edge-tls", letsEncrypt: "lets-encrypt-tls" } as const;

/** cert-manager's pods that answer Let's Encrypt's challenges. */
export const SOLVER = { service: "acme-solver", port: 8089, labels: { "acme.cert-manager.io/http01-solver": "true" } };

/** The second Traefik, which serves the user's own Ingress objects. */
export const INGRESS = {
  namespace: "clawfleet-ingress",
  app: "ingress",
  className: "clawfleet",
  /** By entry point. Charts that name an entry point expect `websecure`, as in Traefik's own chart. */
  ports: { websecure: 8443, acme: 8000, health: 8081 },
} as const;
