/** How many more agents fit beside what runs now, at its real sizes. */
import type { V1Node, V1PersistentVolumeClaim, V1Pod } from "@kubernetes/client-node";
import { quantity } from "../fleet/reservations";
import { hasEnded, isReady, nameOf, ownerKindOf } from "../kubernetes/objects";
import { toleratesAll } from "../kubernetes/tolerations";
import { isForAgents, isUserNamespace, runsAgents, runtimeTypeOf } from "../live/strays";
import type { CapacityOutput, Headroom } from "./output";
import { sum, surelyFitting, type Host, type Pods } from "./packing";
import { LONGHORN } from "./room";

export interface LiveObjects {
  nodes: V1Node[];
  /** Of every namespace, as are the claims. */
  pods: V1Pod[];
  claims: V1PersistentVolumeClaim[];
}

/** The agents' nodes are counted as one pool. */
const POOL = "agents";
const MIB = 2 ** 20;

/** As the scheduler counts a pod: its containers together, or an init container that asks for more. */
export function requestsOf({ spec }: V1Pod): Pods {
  const of = (resource: string) => {
    const amounts = (containers = spec?.containers ?? []) =>
      containers.map(({ resources }) => quantity(resources?.requests?.[resource] ?? "0"));
    return Math.max(sum(amounts()), ...amounts(spec?.initContainers ?? []));
  };
  return { cpuMilli: Math.round(of("cpu") * 1000), memoryMib: of("memory") / MIB, pools: [POOL], count: 1 };
}

function freeOn({ status }: V1Node, pods: V1Pod[]): Host {
  const allocatable = (resource: string) => quantity(status?.allocatable?.[resource] ?? "0");
  const taken = pods.map(requestsOf);
  return {
    pool: POOL,
    cpuMilli: Math.round(allocatable("cpu") * 1000) - sum(taken.map(({ cpuMilli }) => cpuMilli)),
    memoryMib: allocatable("memory") / MIB - LONGHORN.memoryMib - sum(taken.map(({ memoryMib }) => memoryMib)),
    pods: allocatable("pods") - pods.length,
  };
}

const goesWithNode = (pod: V1Pod) => ["DaemonSet", "InstanceManager"].includes(ownerKindOf(pod));

/** Lite instances are processes, which Kubernetes does not see, so each runtime pod that runs is taken to be full. */
export function liveHeadroom({ basis }: CapacityOutput, live: LiveObjects): Headroom {
  const isApart = live.nodes.some(isForAgents);
  // The taints of a node that is down or cordoned say nothing of its pool.
  const ownTaints = ({ spec }: V1Node) => spec?.taints?.filter(({ key }) => !key.startsWith("node.kubernetes.io/"));
  const theirs = live.nodes.filter((node) => (isApart ? isForAgents(node) : toleratesAll([], ownTaints(node))));
  const pods = live.pods.filter((pod) => !hasEnded(pod) && !pod.metadata?.deletionTimestamp);
  const podsOn = (node: V1Node) => pods.filter(({ spec }) => spec?.nodeName === nameOf(node));
  const hosts = theirs.map((node) => ({
    free: freeOn(node, podsOn(node)),
    movable: podsOn(node)
      .filter((pod) => !goesWithNode(pod))
      .map(requestsOf),
    isOut: !isReady(node) || node.spec?.unschedulable === true,
  }));
  const waiting = pods.filter((pod) => !pod.spec?.nodeName && (!isApart || runsAgents(pod))).map(requestsOf);

  // A node that is out already is the one that is lost.
  const out = hosts.filter(({ isOut }) => isOut);
  const nodeLost = isApart || hosts.length > 1;
  const losses = out.length > 0 || !nodeLost || hosts.length === 0 ? [out] : hosts.map((host) => [host]);
  const fitting = (size: Pods) =>
    Math.min(
      ...losses.map((lost) => {
        const left = hosts.filter((host) => !lost.includes(host)).map(({ free }) => free);
        return surelyFitting(size, left, [...waiting, ...lost.flatMap(({ movable }) => movable)]).count;
      }),
    );

  const runtimes = pods.filter((pod) => runtimeTypeOf(pod) !== undefined);
  const sizes = [...new Map(runtimes.map((pod) => [runtimeTypeOf(pod), requestsOf(pod)])).values()];
  const claimedGib = live.claims
    .filter(({ metadata }) => isUserNamespace(metadata?.namespace))
    .map(({ spec }) => quantity(spec?.resources?.requests?.storage ?? "0") / 2 ** 30);
  const { desktop, instancesPerRuntime: each } = basis;
  const least = (...limits: number[]) => Math.max(0, Math.floor(Math.min(...limits)));
  return {
    more: {
      liteInstances: least(basis.workspaces - runtimes.length * each, ...sizes.map((size) => fitting(size) * each)),
      desktops: least(
        basis.desktopVolumes - sum(claimedGib) / desktop.diskGib,
        fitting({ ...desktop, pools: [POOL], count: 1 }),
      ),
    },
    nodeLost,
  };
}
