import { VOLUME_GB } from "../../../config/schema/csi";
import { CSI } from "../../../plan/names/csi";
import { volumesOf } from "../../../plan/services/csi";
import { onCluster } from "../../base/cluster";
import type { AddOn } from "../contract";
import { CONTAINER_REQUESTS } from "./containers";
import { CsiVolumes, HetznerCsi } from "./driver";
import { csiProblems, planCsi } from "./plan";

const keyOf = (image: string): string => `csi.images.${image}`;

/** Each image is one container. */
const podOf = (...images: string[]) => ({
  imageKeys: images.map(keyOf),
  requests: {
    cpuMilli: images.length * CONTAINER_REQUESTS.cpuMilli,
    memoryMib: images.length * CONTAINER_REQUESTS.memoryMib,
  },
});

/** Hetzner's CSI driver, which gives chosen claims a Hetzner Volume in place of a Longhorn volume. */
export const csi: AddOn = {
  key: "csi",
  namespace: CSI.namespace,
  isOn: (config) => config.csi !== undefined,
  images: (config) =>
    Object.fromEntries(Object.entries(config.csi?.images ?? {}).map(([name, image]) => [keyOf(name), image])),
  workloads: () => [
    { kind: "Deployment", name: CSI.controller, ...podOf("driver", "provisioner", "attacher", "resizer", "liveness") },
    { kind: "DaemonSet", name: CSI.node, ...podOf("driver", "registrar", "liveness") },
  ],
  cost: (config, catalog) =>
    volumesOf(config).map((name) => ({
      item: `${name}: GB of Hetzner Volume`,
      quantity: Math.max(VOLUME_GB.min, config.storage.volumes[name]),
      unitPrice: catalog.volumePricePerGb,
    })),
  problems: csiProblems,
  beforeServers: ({ config, steps, guard }) => [
    new CsiVolumes("csi-volumes", { fleet: config.name }, { provider: steps, dependsOn: guard }),
  ],
  install({ config, plan, hetzner, cluster, salt }) {
    const settings = plan.kind === "fleet" && planCsi(config, plan.fleet);
    if (!settings) return { resources: [] };
    const access = { ...hetzner, token: config.csi?.token ?? hetzner.token, kubeconfig: cluster.providerKubeconfig };
    const driver = new HetznerCsi("csi", { ...settings, ...access, salt }, onCluster(cluster));
    return { resources: [driver], claims: driver.claims };
  },
};
