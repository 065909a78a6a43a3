/** Finds each workload's pods and volumes. */
import type { V1DaemonSet, V1Deployment, V1Pod, V1PodSpec, V1StatefulSet } from "@kubernetes/client-node";
import type { Kube } from "../../operations/kubernetes/client";
import { nameOf } from "../../plan/kubernetes/objects";
import type { Volume, Workload } from "./observation";

const distinct = (names: string[]) => [...new Set(names)].sort();

const claimsOf = (spec?: V1PodSpec) => spec?.volumes?.flatMap((v) => v.persistentVolumeClaim?.claimName ?? []) ?? [];

/** The workload that owns a pod, as kind/name. A Deployment names its ReplicaSets after itself and the hash that their pods carry. */
function workloadOf({ metadata }: V1Pod): string {
  const { kind = "", name = "" } = metadata?.ownerReferences?.find(({ controller }) => controller) ?? {};
  const suffix = `-${metadata?.labels?.["pod-template-hash"] ?? ""}`;
  return kind === "ReplicaSet" ? `Deployment/${name.slice(0, -suffix.length)}` : `${kind}/${name}`;
}

export async function workloadsIn(kube: Kube, namespace: string, volumes: Volume[]): Promise<Workload[]> {
  const [deployments, statefulSets, daemonSets, pods, claims] = await Promise.all([
    kube.apps.listNamespacedDeployment({ namespace }),
    kube.apps.listNamespacedStatefulSet({ namespace }),
    kube.apps.listNamespacedDaemonSet({ namespace }),
    kube.core.listNamespacedPod({ namespace }),
    kube.core.listNamespacedPersistentVolumeClaim({ namespace }),
  ]);

  function volumeOf(claim: string): Volume {
    const name = `${namespace}/${claim}`;
    const phase = claims.items.find((item) => nameOf(item) === claim)?.status?.phase ?? "missing";
    return (
      volumes.find((volume) => volume.name === name) ?? { name, state: phase.toLowerCase(), robustness: "unknown" }
    );
  }

  function describe(kind: string, object: V1Deployment | V1StatefulSet | V1DaemonSet, ready = 0, wanted = 0): Workload {
    const name = nameOf(object);
    const own = pods.items.filter((pod) => workloadOf(pod) === `${kind}/${name}` && !pod.metadata?.deletionTimestamp);
    const specs = [object.spec?.template.spec, ...own.map(({ spec }) => spec)];
    const nodes = distinct(own.flatMap(({ spec }) => spec?.nodeName ?? []));
    const images = object.spec?.template.spec?.containers.flatMap(({ image }) => image ?? []) ?? [];
    const mounted = distinct(specs.flatMap(claimsOf)).map(volumeOf);
    return { namespace, name, kind, ready, wanted, images, nodes, volumes: mounted };
  }

  return [
    ...deployments.items.map((o) => describe("Deployment", o, o.status?.readyReplicas, o.spec?.replicas)),
    ...statefulSets.items.map((o) => describe("StatefulSet", o, o.status?.readyReplicas, o.spec?.replicas)),
    ...daemonSets.items.map((o) => describe("DaemonSet", o, o.status?.numberReady, o.status?.desiredNumberScheduled)),
  ];
}
