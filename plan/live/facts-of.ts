/** Reduces the cluster's objects to the few values that the guard needs. Only those reach the state. */
import type { V1Deployment, V1Node, V1Pod, V1PodSpec } from "@kubernetes/client-node";
import { isOlder } from "../../config/schema/release";
import { volumeSize } from "../../config/values/quantities";
import { BUILT_IN, type Facts } from "../checks/facts";
import { k3sFlag } from "../kubernetes/node-settings";
import { nameOf } from "../kubernetes/objects";
import { ETCD_ROLE } from "../names/k3s";
import { CLAIMS, NAMESPACE, PODS } from "../names/clawmanager";
import { CSI } from "../names/csi";
import { LABELS } from "../names/labels";
import type { LiveCluster } from "./cluster";

const versionOf = ({ status }: V1Node): string => status?.nodeInfo?.kubeletVersion ?? "";

const supervisorMetricsOf = (node: V1Node) => k3sFlag(node, "supervisor-metrics")?.includes("true") ?? [];

export const holdsReplica = ({ replicas }: LiveCluster, node: V1Node): boolean =>
  replicas.some(({ spec }) => spec.nodeID === nameOf(node));

function claimsOf({ claims }: LiveCluster): Facts["claims"] {
  return Object.fromEntries(
    Object.entries(CLAIMS).flatMap(([key, name]) => {
      const spec = claims.find((claim) => nameOf(claim) === name && !claim.metadata?.deletionTimestamp)?.spec;
      const size = spec?.resources?.requests?.storage;
      const gib = volumeSize.safeParse(size).data ?? (Math.ceil(Number(size) / 2 ** 30) || 0);
      return spec ? [[key, { gib, onCsi: spec.storageClassName === CSI.className }] as const] : [];
    }),
  );
}

export const deploymentOf = ({ deployments }: LiveCluster, name: string): V1Deployment | undefined =>
  deployments.find((one) => nameOf(one) === name);

const containerOf = (spec: V1PodSpec | undefined, name: string) =>
  [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])].find((container) => container.name === name);

function hasStarted({ status }: V1Pod, container: string): boolean {
  const all = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
  const { state, lastState } = all.find(({ name }) => name === container) ?? {};
  return (
    Boolean(state?.running ?? state?.terminated ?? lastState?.terminated) ||
    state?.waiting?.reason === "CrashLoopBackOff"
  );
}

/**
 * The images that have really started. One that was only asked for, and perhaps could not be pulled, has changed no
 * data, so that edit can be undone.
 */
export function imagesThatRan(seen: LiveCluster): NonNullable<Facts["ran"]> {
  const started = (name: string) =>
    seen.pods.filter((pod) => hasStarted(pod, name)).map(({ spec }) => containerOf(spec, name)?.image);
  const job = seen.bootstrap?.spec?.template.spec;
  const known = (...images: (string | undefined)[]) => [...new Set(images.filter((image) => image !== undefined))];
  return {
    app: known(
      // The Deployment gets an image only once the bootstrap Job has migrated with it.
      containerOf(deploymentOf(seen, PODS.app)?.spec?.template.spec, PODS.app)?.image,
      seen.bootstrap?.status?.succeeded ? containerOf(job, "migrate")?.image : undefined,
      ...started("migrate"),
    ),
    // That Job gets MySQL's image, for its client, only once MySQL has been ready with it.
    mysql: known(containerOf(job, "admin-password")?.image, ...started("mysql")),
  };
}

function storeOf(seen: LiveCluster): string | undefined {
  const env = containerOf(deploymentOf(seen, PODS.app)?.spec?.template.spec, PODS.app)?.env;
  const [host, bucket] = ["ENDPOINT", "BUCKET"].map(
    (key) => env?.find(({ name }) => name === `OBJECT_STORAGE_${key}`)?.value,
  );
  if (!host || !bucket) return undefined;
  return host.startsWith(`${PODS.objectStore}.${NAMESPACE}.svc`) ? BUILT_IN : `${host}/${bucket}`;
}

/** @param servers the names of the nodes that have a server. Any other Node is a leftover. */
export function factsOf(seen: LiveCluster | undefined, servers: string[]): Facts {
  if (!seen) return { servers, unseen: true };
  const nodes = seen.nodes.filter((node) => servers.includes(nameOf(node)) && versionOf(node));
  const plane = nodes.filter(({ metadata }) => ETCD_ROLE in (metadata?.labels ?? {}));
  return {
    servers,
    k3s: Object.fromEntries(nodes.map((node) => [nameOf(node), versionOf(node)])),
    planeK3s: plane.map(versionOf).toSorted((a, b) => (isOlder(a, b) ? 1 : -1))[0],
    supervisorMetrics: plane.flatMap(supervisorMetricsOf),
    holding: nodes.filter((node) => node.metadata?.labels?.[LABELS.storage] && holdsReplica(seen, node)).map(nameOf),
    longhorn: seen.longhorn,
    claims: claimsOf(seen),
    ran: imagesThatRan(seen),
    store: storeOf(seen),
  };
}
