import { KURED } from "../../../plan/names/reboots";
import { onCluster } from "../../base/cluster";
import type { AddOn } from "../contract";
import { planReboots, Reboots, REQUESTS } from "./kured";

const IMAGE_KEY = "release.images.kured";

/** Reboots the nodes that need it after a security update. */
export const reboots: AddOn = {
  key: "reboots",
  namespace: KURED.namespace,
  isOn: (config) => config.reboots.enabled && !config.cluster,
  images: ({ release }) => ({ [IMAGE_KEY]: release.images.kured }),
  workloads: () => [{ kind: "DaemonSet", name: KURED.name, imageKeys: [IMAGE_KEY], requests: REQUESTS }],
  install({ config, cluster }) {
    const loneNode = cluster.shape?.fleetNodes?.length === 1;
    return { resources: [new Reboots("reboots", { ...planReboots(config), loneNode }, onCluster(cluster))] };
  },
};
