/** The checks that need the cluster, from the first probe to the clean-up. */
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { describeError } from "../../operations/base/wait";
import { connect, type Kube } from "../../operations/kubernetes/client";
import { EDGE } from "../../plan/names/edge";
import { AGENT_CHECKS, checkAgents } from "./agents";
import { failed, named, passed, some, unchecked, type Check, type Outcome } from "./check";
import { deadRuns, keepAlive, removeRun } from "./clean-up";
import { execIn } from "./exec";
import { newRunName, openLab, type Cluster, type Lab } from "./lab";
import { takeSnapshot, type ClusterSnapshot } from "./snapshot";
import type { Stack } from "./stack";
import { checkStorage } from "./storage";
import { dataGroup } from "./targets";

type Settings = Pick<Stack, "shellImage" | "ownCluster" | "metadataAddress">;

export async function connectTo(kubeconfig: string): Promise<Cluster> {
  const kube = await connect(kubeconfig).catch(() => {
    // The parser's own message would quote the key.
    throw new Error("The stack's kubeconfig output is not a kubeconfig.");
  });
  return { kube, exec: execIn(kube.config), pause: (seconds, signal) => sleep(seconds * 1000, undefined, { signal }) };
}

/** None if the cluster does not answer, which another check reports. */
export async function edgeCertificates({ core }: Kube): Promise<string[]> {
  const where = { namespace: EDGE.namespace, fieldSelector: "type=kubernetes.io/tls" };
  const { items } = await core.listNamespacedSecret(where).catch(() => ({ items: [] }));
  return items.map(({ data }) => Buffer.from(data?.["tls.crt"] ?? "", "base64").toString());
}

/** A login shows more, but an allow-list can keep this machine from trying one. */
function checkDatabases(snapshot: ClusterSnapshot): Outcome {
  const { targets, absent } = dataGroup(snapshot);
  if (absent.length > 0) return failed(`There is no ready pod of ${some(absent)}.`);
  return passed(`There is a ready pod of ${some(targets.map(({ label }) => label))}.`);
}

const unprobed = (why: string): Check[] => ["storage", ...AGENT_CHECKS].map((name) => ({ name, ...unchecked(why) }));

async function removeDeadRuns(kube: Kube, own: string, lab: Lab): Promise<string[]> {
  const dead = await deadRuns(kube, own, (seconds) => lab.pause(seconds));
  await Promise.all(dead.map((run) => removeRun(kube, run)));
  return dead;
}

async function cleanUp(kube: Kube, own: string, earlier: Promise<string[] | string>): Promise<Outcome> {
  const [problem, dead] = await Promise.all([removeRun(kube, own).catch(describeError), earlier]);
  if (typeof problem === "string") return failed(problem);
  if (typeof dead === "string") return failed(`This run has left nothing, but an earlier one has: ${dead}`);
  return passed(`Its pods and volumes are gone${dead.length > 0 ? `, and those of the killed ${some(dead)}` : ""}.`);
}

/** The last check is always the clean-up's. */
export async function checkCluster(cluster: Cluster, stack: Settings, signal: AbortSignal): Promise<Check[]> {
  const { kube } = cluster;
  const snapshot = await takeSnapshot(kube).catch(describeError);
  if (typeof snapshot === "string") {
    const why = "The Kubernetes API does not answer.";
    const advice = stack.ownCluster ? "" : " If access.apiCidrs is set, this machine must be in it.";
    return [
      ...named({ cluster: failed(`The Kubernetes API fails: ${snapshot}.${advice}`), databases: unchecked(why) }),
      ...unprobed(why),
      ...named({ "clean-up": unchecked("Nothing was made.") }),
    ];
  }

  // Each node's probe listens to it.
  setMaxListeners(0, signal);
  const namespace = newRunName();
  const stop = keepAlive(kube, namespace);
  const lab = await openLab(cluster, { namespace, image: stack.shellImage }, signal).catch(describeError);
  let earlier: Promise<string[] | string> = Promise.resolve([]);
  let probed = unprobed("No probe could be made.");
  let cleaned: Outcome;
  try {
    if (typeof lab !== "string") {
      earlier = removeDeadRuns(kube, namespace, lab).catch(describeError);
      probed = (await Promise.all([checkStorage(lab, snapshot), checkAgents(lab, snapshot, stack)])).flat();
    }
  } finally {
    cleaned = await cleanUp(kube, namespace, earlier).finally(stop);
  }
  const api = typeof lab === "string" ? failed(`No probe can be made: ${lab}.`) : passed("The Kubernetes API answers.");
  return [...named({ cluster: api, databases: checkDatabases(snapshot) }), ...probed, { name: "clean-up", ...cleaned }];
}
