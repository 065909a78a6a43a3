/**
 * A policy's refusal looks like a closed port, so it counts only where something is known to listen. A witness is a pod
 * on a node's own network, which no policy keeps from that node's pods. It also listens, to give agents a port to try.
 */
import { describeError } from "../../operations/base/wait";
import { isReady, nameOf } from "../../plan/kubernetes/objects";
import type { Lab, Probe } from "./lab";
import { MOUNT } from "./pods";
import type { ClusterSnapshot } from "./snapshot";
import { addressOf, dial, type Target } from "./targets";

/** ClawManager's namespaces admit no pod on a host's network. */
export const WITNESS_NAMESPACE = "kube-system";
const TRIES = 3;

/** Gives, for each target that is not known to listen, the reason. */
export type Doubts = (targets: Target[]) => Promise<Map<Target, string>>;

/** For a cluster whose nodes are not ours to put pods on. Only ready pods are targets there. */
export const trustReadiness: Doubts = () => Promise.resolve(new Map<Target, string>());

async function unheard(lab: Lab, witness: Probe, targets: Target[]): Promise<Target[]> {
  let rest = targets;
  for (let tries = 1; ; tries++) {
    const open = await dial(witness, rest);
    rest = rest.filter((target) => !open.has(addressOf(target)));
    if (rest.length === 0 || tries === TRIES) return rest;
    await lab.pause(1);
  }
}

export async function startWitnesses(lab: Lab, { nodes }: ClusterSnapshot, port: number): Promise<Doubts> {
  const start = (nodeName: string, index: number) =>
    lab.start({
      name: `node-${index}`,
      namespace: WITNESS_NAMESPACE,
      spec: { nodeName, hostNetwork: true, tolerations: [{ operator: "Exists" }] },
      // It serves an empty directory.
      command: ["httpd", "-f", "-p", String(port), "-h", MOUNT],
      // The host's rules let only root reach the metadata service.
      root: { capabilities: [] },
    });
  const witnesses = new Map(nodes.filter(isReady).map((node, index) => [nameOf(node), start(nameOf(node), index)]));
  await Promise.allSettled(witnesses.values());

  async function doubtsOn(node: string, targets: Target[]): Promise<[Target, string][]> {
    try {
      const witness = await witnesses.get(node);
      if (!witness) return targets.map((target) => [target, "its node is not Ready"]);
      return (await unheard(lab, witness, targets)).map((target) => [target, `it does not answer ${node} either`]);
    } catch (error) {
      return targets.map((target) => [target, describeError(error)]);
    }
  }

  return async (targets) => {
    const on = (node: string) => targets.filter((target) => (target.node ?? "") === node);
    const where = [...new Set(targets.map(({ node = "" }) => node))];
    return new Map((await Promise.all(where.map((node) => doubtsOn(node, on(node))))).flat());
  };
}
