export const EDGE = { namespace: "clawfleet-edge", app: "traefik" } as const;

/** cert-manager's pods that answer Let's Encrypt's challenges. */
export const SOLVER = { service: "acme-solver", port: 8089, labels: { "acme.cert-manager.io/http01-solver": "true" } };
