/** Asks the cluster, and changes nothing in it. */
import { get, type RequestOptions } from "node:https";
import { TLSSocket } from "node:tls";
import type { V1Node } from "@kubernetes/client-node";
import { z } from "zod";
import { describeError } from "../../operations/base/wait";
import { connect, ifExists, type Kube } from "../../operations/kubernetes/client";
import { getFromOwnCluster } from "../../operations/live/get";
import { readTenantRoom } from "../../operations/live/read-tenants";
import { listLonghorn } from "../../operations/longhorn/client";
import { readHealth } from "../../operations/longhorn/health";
import { liveHeadroom } from "../../plan/capacity/live";
import { isReady, nameOf } from "../../plan/kubernetes/objects";
import { claimOf } from "../../plan/live/longhorn";
import { CONTROL_PLANE_ROLE, ETCD_ROLE, REMOVED_FROM_ETCD } from "../../plan/names/k3s";
import { LONGHORN_API } from "../../plan/names/longhorn";
import { stackOutputs } from "../shared/outputs";
import { autoscaledNode, isUnsettled } from "./autoscaled";
import { edgeCertificates, expiryOf, kubeconfigCertificates } from "./certificates";
import { instancesIn } from "./instances";
import {
  namespacesToObserve,
  type Observation,
  type ObservedCluster,
  type ObservedNode,
  type Use,
  type Volume,
} from "./observation";
import { rebootsOf } from "./reboots";
import { claimUse, nodeUsage, readSummary } from "./usage";
import { listAll, workloadsIn } from "./workloads";

/** The outputs that say what there should be. */
export const statusOutputs = stackOutputs.pick({
  kubeconfig: true,
  nodes: true,
  release: true,
  url: true,
  webCa: true,
  ownCluster: true,
  addOns: true,
  autoscaled: true,
  capacity: true,
  backups: true,
});
export type StatusOutputs = z.output<typeof statusOutputs>;

const PROBE_SECONDS = 10;

/** Gets etcd's health and the API server's certificate. It must come first: a resumed TLS session shows no certificate. */
async function probe({ config }: Kube): Promise<{ status: number; certificate: Buffer | string }> {
  const signal = AbortSignal.timeout(PROBE_SECONDS * 1000);
  const options: RequestOptions = { signal };
  await config.applyToHTTPSOptions(options);
  return new Promise((resolve, reject) => {
    get(`${config.getCurrentCluster()?.server ?? ""}/readyz/etcd`, options, (response) => {
      const { socket, statusCode = 0 } = response;
      const certificate = socket instanceof TLSSocket ? socket.getPeerCertificate().raw : "";
      resolve({ status: statusCode, certificate });
      response.resume();
    }).on("error", (error) => reject(signal.aborted ? new Error(`no answer in ${PROBE_SECONDS} s`) : error));
  });
}

function describeNode(node: V1Node, now: number): ObservedNode {
  const labels = node.metadata?.labels ?? {};
  const isMember = ETCD_ROLE in labels;
  const removed = REMOVED_FROM_ETCD in (node.metadata?.annotations ?? {});
  const learner = node.status?.conditions?.some(({ type, status }) => type === "EtcdIsVoter" && status === "False");
  return {
    name: nameOf(node),
    role: CONTROL_PLANE_ROLE in labels ? "server" : "agent",
    ready: isReady(node),
    cordoned: node.spec?.unschedulable ?? false,
    version: node.status?.nodeInfo?.kubeletVersion ?? "unknown",
    voter: isMember ? !removed && !learner : undefined,
    autoscaled: autoscaledNode(node, now),
  };
}

async function longhornVolumes(kube: Kube, uses: Map<string, Use>): Promise<Volume[]> {
  return (await readHealth(kube)).map(({ volume, healthy }) => ({
    name: claimOf(volume) ?? volume.metadata.name,
    state: volume.status?.state || "creating",
    robustness: volume.status?.robustness || "unknown",
    replicas: { healthy: healthy.length, wanted: volume.spec.numberOfReplicas },
    bytes: volume.spec.size,
    use: uses.get(claimOf(volume) ?? ""),
  }));
}

async function longhornVersion(kube: Kube): Promise<string | undefined> {
  const where = { ...LONGHORN_API, plural: "settings", name: "current-longhorn-version" };
  const reply: unknown = await ifExists(kube.custom.getNamespacedCustomObject(where));
  return z.object({ value: z.string() }).safeParse(reply).data?.value;
}

async function readCluster(kube: Kube, outputs: StatusOutputs, etcdReadyz: number): Promise<ObservedCluster> {
  const now = Date.now();
  const { items: nodes } = await kube.core.listNode();
  const [listed, longhorn, storage, summaries] = await Promise.all([
    listAll(kube),
    longhornVersion(kube),
    listLonghorn(kube, "nodes"),
    Promise.all(nodes.map((node) => readSummary(kube, node))),
  ]);
  const uses = claimUse(summaries);
  const volumes = await longhornVolumes(kube, uses);
  const unsettled = nodes.filter((node) => isUnsettled(node, now)).map(nameOf);
  return {
    nodes: nodes.map((node, i) => {
      const disks = storage.find((one) => nameOf(one) === nameOf(node));
      return { ...describeNode(node, now), usage: nodeUsage(node, summaries[i] ?? "", listed.pods, disks) };
    }),
    etcdReadyz,
    longhorn,
    workloads: namespacesToObserve(outputs).flatMap((namespace) =>
      workloadsIn(namespace, listed, volumes, uses, now, unsettled),
    ),
    volumes,
    instances: instancesIn(listed, now),
    room: outputs.capacity && liveHeadroom(outputs.capacity, { nodes, ...listed }),
    reboots: rebootsOf(listed.daemonSets, nodes, now),
  };
}

export async function gather(outputs: StatusOutputs): Promise<Observation> {
  const { kubeconfig, nodes: planned, release, url, webCa, ownCluster, addOns, autoscaled } = outputs;
  const kube = await connect(kubeconfig).catch(() => {
    // The parser's own message would quote the key.
    throw new Error("The stack's kubeconfig output is not a kubeconfig.");
  });
  const certificates = [...(ownCluster ? [] : kubeconfigCertificates(kube)), expiryOf("web CA", webCa)];
  const known = { url, planned, release, ownCluster, addOns, autoscaled, certificates };
  try {
    const { status, certificate } = await probe(kube);
    if (!ownCluster) certificates.push(expiryOf("API server", certificate));
    const [cluster, edge, tenants] = await Promise.all([
      readCluster(kube, outputs, status),
      edgeCertificates(kube),
      getFromOwnCluster(kubeconfig).then(readTenantRoom),
    ]);
    certificates.push(...edge);
    return { ...known, cluster, tenants };
  } catch (error) {
    const server = kube.config.getCurrentCluster()?.server ?? "no address";
    return { ...known, cluster: { unreachable: `${server}: ${describeError(error)}` } };
  }
}
