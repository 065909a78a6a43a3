import type { ResourceValidationPolicy } from "@pulumi/policy";
import { z } from "zod";
import { PODS } from "../../plan/names/clawmanager";
import { EDGE } from "../../plan/names/edge";
import { LABELS } from "../../plan/names/labels";
import { counting, kindOf, type CountingPolicy } from "./resources";

const QUORUM_SURVIVES = 3;
const controlPlaneLabels = z.object({ [LABELS.role]: z.literal("server") });

export const highAvailability = (): CountingPolicy => ({
  name: "highly-available-control-plane",
  description: "The control plane survives the loss of a server.",
  ...counting(
    ({ type, props }) => type === "hcloud:index/server:Server" && controlPlaneLabels.safeParse(props.labels).success,
    (count) =>
      // A stack with no servers at all runs on a cluster that the user brought.
      count > 0 && count < QUORUM_SURVIVES
        ? `controlPlane.count is ${count}, so one lost server stops the cluster; use ${QUORUM_SURVIVES} or more.`
        : undefined,
  ),
});

/** The Deployments that serve users and can run twice, with their keys under `workloads`. */
const SERVING = new Map<string, string>([
  [PODS.app, "app"],
  [EDGE.app, "edge"],
]);

const longhornClass = z.object({
  provisioner: z.literal("driver.longhorn.io"),
  parameters: z.object({ numberOfReplicas: z.coerce.number() }),
});
const deployment = z.object({
  metadata: z.object({ name: z.string().default("") }),
  spec: z.object({ replicas: z.number().default(1) }),
});

export const replicas: ResourceValidationPolicy = {
  name: "replicas",
  description: "Volumes, the app and the edge have copies on other nodes.",
  configSchema: {
    properties: {
      volumes: { type: "integer", minimum: 1, default: 3 },
      pods: { type: "integer", minimum: 1, default: 2 },
    },
  },
  validateResource(resource, report) {
    const least = resource.getConfig<{ volumes: number; pods: number }>();
    const atLeast = (wanted: number, key: string, count: number): void => {
      if (count < wanted) report(`${key} is ${count}; use ${wanted} or more.`);
    };
    if (kindOf(resource) === "StorageClass") {
      const { data } = longhornClass.safeParse(resource.props);
      if (data) atLeast(least.volumes, "storage.replicas", data.parameters.numberOfReplicas);
    } else if (kindOf(resource) === "Deployment") {
      const { data } = deployment.safeParse(resource.props);
      const key = data && SERVING.get(data.metadata.name);
      if (key) atLeast(least.pods, `workloads.${key}.replicas`, data.spec.replicas);
    }
  },
};

export const monitoring = (): CountingPolicy => ({
  name: "monitoring",
  description: "Someone is told when data or the site is at risk.",
  ...counting(
    ({ type }) => type === "clawfleet:index:Monitoring",
    (count) => (count === 0 ? "Nobody is told if backups stop or the site goes down; set monitoring." : undefined),
  ),
});
