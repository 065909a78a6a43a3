import { eachOf } from "../../config/values";
import type { ClusterDelays } from "../../sandbox/cluster";
import type { Delays as HetznerDelays } from "../../sandbox/hetzner";

/** Seconds. They are assumptions, not measurements of Hetzner. */
export const REALISTIC = {
  serverCreate: 10,
  otherAction: 2,
  boot: 40,
  imagePull: 10,
  volumeAttach: 5,
  hostUpdate: 20,
  // Kubernetes' default grace period.
  podStop: 30,
};

export type Delays = typeof REALISTIC;

export const scaled = (factor: number): Delays =>
  Object.fromEntries(Object.entries(REALISTIC).map(([name, seconds]) => [name, seconds * factor])) as Delays;

export function forSandbox(delays: Delays): { hetzner: { delays: HetznerDelays }; delays: ClusterDelays } {
  const ms = (name: keyof Delays) => delays[name] * 1000;
  return {
    hetzner: { delays: { create_server: ms("serverCreate"), default: ms("otherAction") } },
    delays: eachOf(["boot", "imagePull", "volumeAttach", "hostUpdate", "podStop"], ms),
  };
}

/**
 * The longest chain of delays that no order of resources avoids. It follows from what needs what, and not from the
 * program: the network, the balancers, the other images and the other volumes can all be had alongside it.
 */
export const floorOf = ({ serverCreate, boot, imagePull, volumeAttach }: Delays): [string, number][] => [
  ["create the servers", serverCreate],
  ["boot them", boot],
  ["pull the two images of Longhorn's manager pod", 2 * imagePull],
  ["pull the CSI driver, which Longhorn deploys once a manager runs", imagePull],
  ["attach MySQL's volume", volumeAttach],
  ["pull MySQL, which a kubelet does once the volume is mounted", imagePull],
  ["attach the app's volume; its pods may exist only after the migration", volumeAttach],
  ["pull the app, on a node where the migration did not run", imagePull],
];

/** From the autoscaler's order until a pod runs on the new node. */
export const newNodeChain = ({ serverCreate, otherAction, boot, imagePull }: Delays): [string, number][] => [
  ["create the server", serverCreate],
  ["attach it to the subnet, and power it on", 2 * otherAction],
  ["boot it", boot],
  ["pull the pod's image", imagePull],
];
