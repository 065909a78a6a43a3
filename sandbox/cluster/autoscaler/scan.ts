/** What one scan of the autoscaler works with. */
import type { Server } from "../../hetzner";
import { Node, type NodeObject } from "../kube/kinds";
import type { Kube, Request } from "../kube/kube";
import { isReady } from "../kube/objects";
import type { Cloud } from "./cloud";
import { podsOn, roomOn, type Room } from "./fit";
import type { Settings } from "./settings";

export interface Scan {
  kube: Kube;
  /** Calls the API with the rights of the autoscaler's account. */
  request: Request;
  cloud: Cloud;
  settings: Settings;
  /** When things last happened, by a name for each. A new pod has forgotten them. */
  times: Map<string, number>;
}

export const isWithin = ({ times }: Scan, event: string, ms: number): boolean =>
  Date.now() - (times.get(event) ?? -Infinity) < ms;

/** A server counts as registered only by exactly this id (clusterstate/clusterstate.go). */
export const nodeOf = ({ kube }: Scan, { id }: Server): NodeObject | undefined =>
  kube.list(Node).find(({ spec }) => spec?.providerID === `hcloud://${id}`);

export const liveRooms = ({ kube }: Scan, except?: NodeObject): Room[] =>
  kube
    .list(Node)
    .filter((node) => node !== except && isReady(node) && !node.spec?.unschedulable)
    .map((node) => roomOn(node, podsOn(kube, node)));
