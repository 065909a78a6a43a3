/** Finds each workload's pods and volumes. */
import type {
  V1DaemonSet,
  V1Deployment,
  V1PersistentVolumeClaim,
  V1Pod,
  V1PodSpec,
  V1StatefulSet,
} from "@kubernetes/client-node";
import type { Kube } from "../../operations/kubernetes/client";
import { quantity } from "../../plan/fleet/reservations";
import { isReady, nameOf } from "../../plan/kubernetes/objects";
import { troubleOf } from "../../plan/live/pod-trouble";
import type { Use, Volume, Workload } from "./observation";

/** The objects of every namespace. */
export interface Listed {
  deployments: V1Deployment[];
  statefulSets: V1StatefulSet[];
  daemonSets: V1DaemonSet[];
  pods: V1Pod[];
  claims: V1PersistentVolumeClaim[];
}

export async function listAll({ apps, core }: Kube): Promise<Listed> {
  const [deployments, statefulSets, daemonSets, pods, claims] = await Promise.all([
    apps.listDeploymentForAllNamespaces(),
    apps.listStatefulSetForAllNamespaces(),
    apps.listDaemonSetForAllNamespaces(),
    core.listPodForAllNamespaces(),
    core.listPersistentVolumeClaimForAllNamespaces(),
  ]);
  return {
    deployments: deployments.items,
    statefulSets: statefulSets.items,
    daemonSets: daemonSets.items,
    pods: pods.items,
    claims: claims.items,
  };
}

type Owner = V1Deployment | V1StatefulSet | V1DaemonSet;

const distinct = (names: string[]) => [...new Set(names)].sort();

const claimsOf = (spec?: V1PodSpec) => spec?.volumes?.flatMap((v) => v.persistentVolumeClaim?.claimName ?? []) ?? [];

/** The workload that owns a pod, as kind/name. A Deployment names its ReplicaSets after itself and the hash that their pods carry. */
function workloadOf({ metadata }: V1Pod): string {
  const { kind = "", name = "" } = metadata?.ownerReferences?.find(({ controller }) => controller) ?? {};
  const suffix = `-${metadata?.labels?.["pod-template-hash"] ?? ""}`;
  return kind === "ReplicaSet" ? `Deployment/${name.slice(0, -suffix.length)}` : `${kind}/${name}`;
}

/** Until it is scheduled, a DaemonSet's pod names its node only in its affinity. */
function nodeOfDaemon({ spec }: V1Pod): string {
  const [term] = spec?.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms ?? [];
  return spec?.nodeName ?? term?.matchFields?.[0]?.values?.[0] ?? "";
}

export const podsOf = (kind: string, owner: Owner, pods: V1Pod[]): V1Pod[] =>
  pods.filter(
    (pod) =>
      pod.metadata?.namespace === owner.metadata?.namespace &&
      workloadOf(pod) === `${kind}/${nameOf(owner)}` &&
      !pod.metadata?.deletionTimestamp,
  );

/**
 * @param volumes those of Longhorn
 * @param unsettled the autoscaled nodes on which a DaemonSet need not run, since they have just come or are going
 */
export function workloadsIn(
  namespace: string,
  listed: Listed,
  volumes: Volume[],
  uses: Map<string, Use>,
  now: number,
  unsettled: string[] = [],
): Workload[] {
  const here = <T extends Pick<Owner, "metadata">>(all: T[]) =>
    all.filter(({ metadata }) => metadata?.namespace === namespace);

  function volumeOf(claim: string): Volume {
    const name = `${namespace}/${claim}`;
    const { spec, status } = here(listed.claims).find((item) => nameOf(item) === claim) ?? {};
    const bytes = quantity(spec?.resources?.requests?.storage ?? "0");
    const state = (status?.phase ?? "missing").toLowerCase();
    return (
      volumes.find((volume) => volume.name === name) ?? {
        name,
        state,
        robustness: "unknown",
        bytes,
        use: uses.get(name),
      }
    );
  }

  function describe(
    kind: string,
    object: Owner,
    ready = 0,
    wanted = 0,
    own = podsOf(kind, object, listed.pods),
  ): Workload {
    const specs = [object.spec?.template.spec, ...own.map(({ spec }) => spec)];
    const nodes = distinct(own.flatMap(({ spec }) => spec?.nodeName ?? []));
    const images = object.spec?.template.spec?.containers.flatMap(({ image }) => image ?? []) ?? [];
    const mounted = distinct(specs.flatMap(claimsOf)).map(volumeOf);
    // An evicted pod lingers beside its successor.
    const [trouble] = own
      .filter(({ status }) => status?.phase !== "Failed")
      .flatMap((pod) => troubleOf(pod, now) ?? []);
    const why = trouble && { trouble: { reason: trouble.reason, stuck: trouble.isStuck } };
    return { namespace, name: nameOf(object), kind, ready, wanted, images, nodes, volumes: mounted, ...why };
  }

  function describeDaemons(daemons: V1DaemonSet): Workload {
    const { numberReady, desiredNumberScheduled = 0 } = daemons.status ?? {};
    if (unsettled.length === 0) return describe("DaemonSet", daemons, numberReady, desiredNumberScheduled);
    const own = podsOf("DaemonSet", daemons, listed.pods).filter((pod) => !unsettled.includes(nodeOfDaemon(pod)));
    // Its status does not say which of those nodes it counts.
    const wanted = Math.max(own.length, desiredNumberScheduled - unsettled.length);
    return describe("DaemonSet", daemons, own.filter(isReady).length, wanted, own);
  }

  return [
    ...here(listed.deployments).map((o) => describe("Deployment", o, o.status?.readyReplicas, o.spec?.replicas)),
    ...here(listed.statefulSets).map((o) => describe("StatefulSet", o, o.status?.readyReplicas, o.spec?.replicas)),
    ...here(listed.daemonSets).map(describeDaemons),
  ];
}
