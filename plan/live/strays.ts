/** Pods and replicas that are on the wrong side of `app.agentPools`. A taint or a selector moves nothing that is placed. */
import type { V1Node, V1Pod } from "@kubernetes/client-node";
import { AGENTS } from "../../config/schema/pools";
import type { Taint } from "../../config/values/scheduling";
import { hasEnded, nameOf, ownerKindOf } from "../kubernetes/objects";
import { toleratesAll } from "../kubernetes/tolerations";
import { NAMESPACE } from "../names/clawmanager";
import { LABELS } from "../names/labels";
import { PLATFORM_TAG } from "../names/longhorn";
import { tenantOf } from "../names/tenants";
import type { LiveCluster } from "./cluster";
import type { LonghornObject } from "./longhorn";

export interface Separation {
  /** Empty where agents share the nodes. */
  pools: string[];
  /** The taints of those pools. */
  tolerates: Taint[];
  /** Those whose pods and volumes are the platform's. */
  namespaces: string[];
}

export const isForAgents = ({ metadata }: V1Node): boolean => AGENTS.key in (metadata?.labels ?? {});
export const agentNodes = (nodes: V1Node[]): string[] => nodes.filter(isForAgents).map(nameOf);

export const isUserNamespace = (name = ""): boolean => tenantOf(name) !== undefined;

export const runtimeTypeOf = ({ metadata }: V1Pod): string | undefined =>
  metadata?.namespace === NAMESPACE ? metadata.labels?.["clawmanager.io/runtime-type"] : undefined;

export const runsAgents = (pod: V1Pod): boolean =>
  isUserNamespace(pod.metadata?.namespace) || runtimeTypeOf(pod) !== undefined;

/** Only a pod that will be made again is ever moved. */
const isMovable = (pod: V1Pod): boolean => /^(Replica|Stateful)Set$/.test(ownerKindOf(pod)) && !hasEnded(pod);

/** Desktops and runtimes that run outside the agent pools, or wait with the selector or tolerations of an older plan. */
export function strayAgents(pods: V1Pod[], nodes: V1Node[], { pools, tolerates }: Separation): V1Pod[] {
  const [isApart, theirs] = [pools.length > 0, agentNodes(nodes)];
  return pods
    .filter(runsAgents)
    .filter(isMovable)
    .filter(({ spec }) => {
      if (spec?.nodeName) return isApart && !theirs.includes(spec.nodeName);
      return AGENTS.key in (spec?.nodeSelector ?? {}) !== isApart || !toleratesAll(spec?.tolerations, tolerates);
    });
}

/** The platform's pods that were on a node before it was set aside. */
export function strayPlatform(pods: V1Pod[], nodes: V1Node[], { namespaces }: Separation): V1Pod[] {
  const theirs = agentNodes(nodes);
  return pods
    .filter(isMovable)
    .filter(
      ({ metadata, spec }) =>
        namespaces.includes(metadata?.namespace ?? "") &&
        theirs.includes(spec?.nodeName ?? "") &&
        !toleratesAll(spec?.tolerations, [AGENTS]),
    );
}

type Volume = LonghornObject<"volumes">;

export const isPlatformVolume = ({ status }: Volume, { namespaces }: Separation): boolean =>
  namespaces.includes(status?.kubernetesStatus?.namespace ?? "") && !status?.kubernetesStatus?.lastPVCRefAt;

export const keepsToPlatform = ({ spec }: Volume): boolean => spec.nodeSelector?.includes(PLATFORM_TAG) ?? false;

/** Whether nodes are about to change sides, or a volume is not where it belongs. */
export function separationDiffers({ nodes, volumes, replicas }: LiveCluster, plan: Separation): boolean {
  const theirs = agentNodes(nodes);
  const strays = replicas.filter(({ spec }) => theirs.includes(spec.nodeID)).map(({ spec }) => spec.volumeName);
  return (
    nodes.some((node) => isForAgents(node) !== plan.pools.includes(node.metadata?.labels?.[LABELS.pool] ?? "")) ||
    volumes.some((volume) =>
      isPlatformVolume(volume, plan)
        ? !keepsToPlatform(volume) || strays.includes(volume.metadata.name)
        : keepsToPlatform(volume),
    )
  );
}
