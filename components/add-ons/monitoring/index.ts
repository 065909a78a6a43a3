import { onCluster } from "../../base/cluster";
import type { AddOn } from "../contract";
import { Monitoring } from "./monitoring";
import { planMonitoring } from "./plan";
import { MONITORING_NAMESPACE, PROGRAMS } from "./plan/names";

const keyOf = (image: string): string => `monitoring.images.${image}`;

/** Tells someone when data or the site is at risk. */
export const monitoring: AddOn = {
  key: "monitoring",
  namespace: MONITORING_NAMESPACE,
  isOn: (config) => config.monitoring !== undefined,
  images: (config) =>
    Object.fromEntries(Object.entries(config.monitoring?.images ?? {}).map(([name, image]) => [keyOf(name), image])),
  workloads: () =>
    Object.entries(PROGRAMS).map(([image, { name, requests }]) => ({
      kind: "Deployment",
      name,
      imageKeys: [keyOf(image)],
      requests,
    })),
  metricsReader: { namespace: MONITORING_NAMESPACE, app: PROGRAMS.prometheus.name },
  install({ config, plan, cluster, salt }) {
    if (!config.monitoring) return { resources: [] };
    const args = { plan: planMonitoring(config, plan), config: config.monitoring, salt };
    return { resources: [new Monitoring("monitoring", args, onCluster(cluster))] };
  },
};
