import type { V1Deployment } from "@kubernetes/client-node";

/**
 * A Deployment whose pods each need a four-core node of this pool to themselves.
 * @param pool also the name of the Deployment, and the key of the taint that it tolerates
 */
export function spreadOver(pool: string, replicas: number): V1Deployment {
  const labels = { app: pool };
  const spec = {
    nodeSelector: { "clawfleet/pool": pool },
    tolerations: [{ key: pool, operator: "Exists" }],
    containers: [{ name: "main", image: "example.com/agent:1", resources: { requests: { cpu: "2" } } }],
  };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: pool, namespace: "default" },
    spec: { replicas, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  };
}
