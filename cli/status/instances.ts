/** The users' Pro instances and teams. A Lite instance is a process in a runtime's pod, which Kubernetes does not see. */
import type { V1Pod } from "@kubernetes/client-node";
import { nameOf } from "../../plan/kubernetes/objects";
import { msOf, PATIENCE_MS, troubleOf } from "../../plan/live/pod-trouble";
import { isUserNamespace } from "../../plan/live/strays";
import type { Instances } from "./observation";
import { podsOf, type Listed } from "./workloads";

type State = "running" | "starting" | "stopped" | Instances["stuck"][number];

function stateOf(name: string, pods: V1Pod[], now: number): State {
  const troubles = pods.flatMap((pod) => troubleOf(pod, now) ?? []);
  if (troubles.length < pods.length) return "running";
  const stuck = troubles.find(({ isStuck }) => isStuck);
  return stuck ? { name, reason: stuck.reason, unplaced: stuck.isUnplaced } : "starting";
}

export function instancesIn({ deployments, pods, claims }: Listed, now: number): Instances {
  const ofUsers = <T extends V1Pod | Listed["deployments" | "claims"][number]>(all: T[]) =>
    all.filter(({ metadata }) => isUserNamespace(metadata?.namespace) && !metadata?.deletionTimestamp);
  const fullName = (object: Pick<V1Pod, "metadata">) => `${object.metadata?.namespace ?? ""}/${nameOf(object)}`;
  const idOf = ({ metadata }: Pick<V1Pod, "metadata">) => metadata?.labels?.["instance-id"];
  const theirs = ofUsers(pods);

  const deployed = ofUsers(deployments).map((one): State => {
    if (one.spec?.replicas === 0) return "stopped";
    const own = podsOf("Deployment", one, theirs);
    const refusal = one.status?.conditions?.find(({ type, status }) => type === "ReplicaFailure" && status === "True");
    if (own.length > 0 || !refusal || now - msOf(refusal.lastTransitionTime) < PATIENCE_MS)
      return stateOf(fullName(one), own, now);
    return { name: fullName(one), reason: `its pod is refused: ${refusal.message ?? ""}`, unplaced: false };
  });
  // Earlier versions of ClawManager run an instance as a bare pod.
  const bare = theirs.filter((pod) => idOf(pod) && !pod.metadata?.ownerReferences);
  const states = [...deployed, ...bare.map((pod) => stateOf(fullName(pod), [pod], now))];
  // An instance that is stopped may have nothing left but its claim.
  const known = new Set([...theirs, ...ofUsers(deployments)].map(idOf));
  const onlyClaims = new Set(
    ofUsers(claims)
      .map(idOf)
      .filter((id) => id !== undefined && !known.has(id)),
  );
  const count = (state: State) => states.filter((one) => one === state).length;
  return {
    running: count("running"),
    starting: count("starting"),
    stopped: count("stopped") + onlyClaims.size,
    stuck: states.filter((state) => typeof state !== "string"),
  };
}
