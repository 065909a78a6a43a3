// What `npm start` says about a deployed sandbox.
import { z } from "zod";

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

export const stackOutputs = z.object({
  url: z.string().optional(),
  adminPassword: z.string().optional(),
  monthlyCost: z.object({ currency: z.string(), total: z.coerce.number() }).optional(),
});

export interface Findings {
  /** Hetzner objects, as "KIND NAME". */
  inventory: string[];
  nodes: z.output<typeof nodeList>["items"];
  deployments: z.output<typeof deploymentList>["items"];
  outputs: z.output<typeof stackOutputs>;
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

function section(title: string, rows: [string, string][]): string {
  const width = Math.max(...rows.map(([left]) => left.length));
  return [title, ...rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}`)].join("\n");
}

export function summarise({ inventory, nodes, deployments, outputs, real }: Findings): string {
  const { url = "", adminPassword = "", monthlyCost } = outputs;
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
    ...(monthlyCost
      ? [`At Hetzner this would cost about ${monthlyCost.total.toFixed(2)} ${monthlyCost.currency} a month.`]
      : []),
    ...(real ? [`The site is at ${url}. Log in as admin, with this sandbox's own password ${adminPassword}`] : []),
  ].join("\n\n");
}
