/** What `npm start` finds in a deployed sandbox. */
import { z } from "zod";
import { alignColumns, indent } from "../shared/table";

const named = z.object({ name: z.string(), namespace: z.string().optional(), generation: z.number().optional() });
const conditions = z.array(z.object({ type: z.string(), status: z.string() })).default([]);

export const nodeList = z.object({ items: z.array(z.object({ metadata: named, status: z.object({ conditions }) })) });

export const deploymentList = z.object({
  items: z.array(
    z.object({
      metadata: named,
      spec: z.object({ replicas: z.number() }),
      status: z.object({ conditions, availableReplicas: z.number().default(0) }),
    }),
  ),
});

export interface Findings {
  /** Hetzner objects, as "KIND NAME". */
  inventory: string[];
  nodes: z.output<typeof nodeList>["items"];
  deployments: z.output<typeof deploymentList>["items"];
  /** Whether containers run. */
  real?: boolean;
}
type Deployment = Findings["deployments"][number];

const holds = (status: { conditions: z.output<typeof conditions> }, type: string) =>
  status.conditions.some((condition) => condition.type === type && condition.status === "True");

const fullName = ({ metadata }: Deployment) => `${metadata.namespace ?? "default"}/${metadata.name}`;

// The condition alone holds for a single replica that is allowed to be down.
const isAvailable = ({ spec, status }: Deployment) =>
  holds(status, "Available") && status.availableReplicas >= spec.replicas;

export const unavailable = (deployments: Deployment[]): string[] =>
  deployments.filter((d) => !isAvailable(d)).map(fullName);

const section = (title: string, rows: string[][]): string => [title, ...alignColumns(rows).map(indent)].join("\n");

export function summarise({ inventory, nodes, deployments, real }: Findings): string {
  const objects = inventory.map((entry): [string, string] => {
    const split = entry.lastIndexOf(" ");
    return [entry.slice(0, split), entry.slice(split + 1)];
  });
  return [
    section("Hetzner objects (simulated)", objects),
    section(
      real
        ? "Nodes (real kubelets, in namespaces of this machine)"
        : "Nodes (simulated, in a real Kubernetes API server)",
      nodes.map(({ metadata, status }) => [metadata.name, holds(status, "Ready") ? "Ready" : "NotReady"]),
    ),
    section(
      real
        ? "Deployments (real containers, but for those of Longhorn and metrics-server)"
        : "Deployments (no container runs)",
      deployments.map((d) => [fullName(d), `${d.status.availableReplicas}/${d.spec.replicas} available`]),
    ),
  ].join("\n\n");
}
