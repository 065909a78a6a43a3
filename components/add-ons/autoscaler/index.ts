import { autoscaledPools } from "../../../config/schema/pools";
import { HIDDEN } from "../../../config/values/problems";
import { AUTOSCALER } from "../../../plan/names/autoscaler";
import { onCluster } from "../../base/cluster";
import { Cluster } from "../../cluster";
import type { AddOn } from "../contract";
import { Autoscaler } from "./autoscaler";
import { REQUESTS } from "./pod";

const KEYS = { autoscaler: "autoscaler.images.autoscaler", cleaner: "autoscaler.images.cleaner" };
/** Each group has up to 32 KiB of user data, and a Secret holds 1 MiB. */
const MOST_GROUPS = 30;

const requests = {
  cpuMilli: REQUESTS.autoscaler.cpuMilli + REQUESTS.cleaner.cpuMilli,
  memoryMib: REQUESTS.autoscaler.memoryMib + REQUESTS.cleaner.memoryMib,
};

/** Buys and deletes the servers of the pools that have `autoscale`. */
export const autoscaler: AddOn = {
  key: "autoscaler",
  namespace: AUTOSCALER.namespace,
  isOn: (config) => autoscaledPools(config).length > 0 && !config.cluster,
  images: ({ autoscaler: { images } }) => ({ [KEYS.autoscaler]: images.autoscaler, [KEYS.cleaner]: images.cleaner }),
  workloads: () => [{ kind: "Deployment", name: AUTOSCALER.name, imageKeys: Object.values(KEYS), requests }],
  problems(_config, { groups }) {
    const fix =
      `but the autoscaled pools make ${groups.length} combinations of pool, location and type, and the autoscaler's ` +
      `settings hold ${MOST_GROUPS}; use fewer`;
    return groups.length > MOST_GROUPS ? [{ key: "nodePools", value: HIDDEN, fix }] : [];
  },
  install({ config, plan, cluster, hetzner, salt }) {
    if (plan.kind !== "fleet" || !(cluster instanceof Cluster)) return { resources: [] };
    const args = { config, boot: plan.boot, cluster, hetzner, salt };
    return { resources: [new Autoscaler("autoscaler", args, onCluster(cluster))] };
  },
};
