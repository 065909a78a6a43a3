import { NO_ACTIONS } from "../../config/schema/nodes";
import type { LiveServer } from "../fleet/project";
import { ANNOTATIONS } from "../kubernetes/node-settings";
import { nameOf } from "../kubernetes/objects";
import { LABELS } from "../names/labels";
import type { LiveCluster } from "./cluster";

/** A Member step writes its server's id on the Node. */
function hasMember(seen: LiveCluster | undefined, { id, name }: LiveServer): boolean {
  const node = seen?.nodes.find((one) => nameOf(one) === name);
  return node?.metadata?.annotations?.[ANNOTATIONS.serverId] === String(id);
}

/**
 * A run can end between making a server and making its Member. That server joins the cluster by itself, and an undo would
 * delete it with nothing to take it out first, which from two members of etcd to one is the end of the cluster.
 * @param unplanned the nodes' servers that config no longer has
 * @param controlPlane the names of the planned control-plane nodes
 * @returns all of those servers if one may be such a server, and otherwise undefined, since their Members take them out
 */
export function leaversWithoutMember(seen: LiveCluster | undefined, unplanned: LiveServer[], controlPlane: string[]) {
  if (unplanned.every((server) => hasMember(seen, server))) return undefined;
  return unplanned.map(({ id, name, labels }) => ({
    server: { id: String(id), name },
    controlPlane: labels[LABELS.role] === "server" ? controlPlane : [],
    cordon: false,
    graceSeconds: NO_ACTIONS.graceSeconds,
  }));
}
