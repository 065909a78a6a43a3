/** Takes away the nodes of groups that the autoscaler no longer has, and has therefore forgotten. */
import { unavailableOf } from "../../config/schema/max-unavailable";
import { NO_ACTIONS } from "../../config/schema/nodes";
import { withAddress } from "../../plan/boot/kubeconfig";
import { groupOf } from "../../plan/kubernetes/autoscaled";
import type { PoolLimits } from "../../plan/kubernetes/leaving-limit";
import { nameOf } from "../../plan/kubernetes/objects";
import { LABELS } from "../../plan/names/labels";
import { describeError } from "../base/wait";
import type { HetznerApi } from "../hetzner/api";
import { deleteServer, listAutoscaled, stillBilling } from "./servers";
import { readApiAddress } from "../hetzner/look-up";
import { connect } from "../kubernetes/client";
import { forgetNode } from "../longhorn/replicas";
import { retryOnNode } from "../nodes/in-service";
import { leave } from "../nodes/leave";

export interface Removal {
  fleet: string;
  kubeconfig: string;
  drainSeconds: number;
  maxUnavailable: PoolLimits;
}

/**
 * Drains and deletes every autoscaled server but those of the groups that stay. It can be repeated after an
 * interruption.
 */
export async function retire(hetzner: HetznerApi, removal: Removal, staying: string[]): Promise<void> {
  const { fleet, kubeconfig, drainSeconds } = removal;
  const limits = new Map(Object.entries(removal.maxUnavailable));
  const goes = (group = "") => !staying.includes(group);
  const doomed = (await listAutoscaled(hetzner, fleet)).filter(({ group }) => goes(group));
  const terms = { fleet, kubeconfig, drainSeconds, graceSeconds: NO_ACTIONS.graceSeconds };
  // They begin together, so that all are marked as leaving before the first one's pods look for a place.
  const results = await Promise.allSettled(
    doomed.map(async ({ id, name, pool }) => {
      const limit = unavailableOf(limits.get(pool), doomed.filter((one) => one.pool === pool).length);
      await leave(hetzner, { ...terms, server: { id, name }, controlPlane: [], cordon: false, limit });
      if (!(await deleteServer(hetzner, { id, name }))) throw new Error(stillBilling([{ id, name }]));
    }),
  );
  const failures = results.flatMap((result) => (result.status === "rejected" ? describeError(result.reason) : []));
  if (failures.length > 0) throw new Error(failures.join("\n"));

  // The cleaner may have gone before it had seen the autoscaler's last deletions.
  const address = await readApiAddress(hetzner, fleet);
  const kube = await connect(address ? withAddress(kubeconfig, address) : kubeconfig);
  const { items } = await kube.core.listNode({ labelSelector: LABELS.group });
  for (const name of items.filter((node) => goes(groupOf(node))).map(nameOf)) {
    await retryOnNode(name, "be deleted", () => forgetNode(kube, name));
  }
}
