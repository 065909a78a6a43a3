/** Asks the cluster, and changes nothing in it. */
import { get, type RequestOptions } from "node:https";
import { TLSSocket } from "node:tls";
import type { V1Node } from "@kubernetes/client-node";
import { z } from "zod";
import { describeError } from "../../operations/base/wait";
import { connect, ifExists, type Kube } from "../../operations/kubernetes/client";
import { readHealth } from "../../operations/longhorn/health";
import { isReady, nameOf } from "../../plan/kubernetes/objects";
import { claimOf } from "../../plan/live/longhorn";
import { LONGHORN_API } from "../../plan/names/longhorn";
import { edgeCertificates, expiryOf, kubeconfigCertificates } from "./certificates";
import { NAMESPACES, type ClusterFacts, type Facts, type NodeFacts, type Volume } from "./facts";
import type { Outputs } from "./outputs";
import { workloadsIn } from "./workloads";

const PROBE_SECONDS = 10;

/** It has to be the first request: a resumed TLS session shows no certificate. */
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

function describeNode(node: V1Node): NodeFacts {
  const labels = node.metadata?.labels ?? {};
  const isMember = "node-role.kubernetes.io/etcd" in labels;
  const removed = "etcd.k3s.cattle.io/removed-node-name" in (node.metadata?.annotations ?? {});
  const learner = node.status?.conditions?.some(({ type, status }) => type === "EtcdIsVoter" && status === "False");
  return {
    name: nameOf(node),
    role: "node-role.kubernetes.io/control-plane" in labels ? "server" : "agent",
    ready: isReady(node),
    cordoned: node.spec?.unschedulable ?? false,
    version: node.status?.nodeInfo?.kubeletVersion ?? "unknown",
    voter: isMember ? !removed && !learner : undefined,
  };
}

async function longhornVolumes(kube: Kube): Promise<Volume[]> {
  return (await readHealth(kube)).map(({ volume, healthy }) => ({
    name: claimOf(volume) ?? volume.metadata.name,
    state: volume.status?.state || "creating",
    robustness: volume.status?.robustness || "unknown",
    replicas: { healthy: healthy.length, wanted: volume.spec.numberOfReplicas },
  }));
}

async function longhornVersion(kube: Kube): Promise<string | undefined> {
  const where = { ...LONGHORN_API, plural: "settings", name: "current-longhorn-version" };
  const reply: unknown = await ifExists(kube.custom.getNamespacedCustomObject(where));
  return z.object({ value: z.string() }).safeParse(reply).data?.value;
}

async function readCluster(kube: Kube, etcdReadyz: number): Promise<ClusterFacts> {
  const [nodes, longhorn, volumes] = await Promise.all([
    kube.core.listNode(),
    longhornVersion(kube),
    longhornVolumes(kube),
  ]);
  const workloads = await Promise.all(NAMESPACES.map((namespace) => workloadsIn(kube, namespace, volumes)));
  return { nodes: nodes.items.map(describeNode), etcdReadyz, longhorn, workloads: workloads.flat(), volumes };
}

export async function gather(outputs: Outputs): Promise<Facts> {
  const { kubeconfig, nodes: planned, release, url, webCa, ownCluster } = outputs;
  const kube = await connect(kubeconfig).catch(() => {
    // The parser's own message would quote the key.
    throw new Error("The stack's kubeconfig output is not a kubeconfig.");
  });
  const certificates = [...(ownCluster ? [] : kubeconfigCertificates(kube)), expiryOf("web CA", webCa)];
  const known = { url, planned, release, ownCluster, certificates };
  try {
    const { status, certificate } = await probe(kube);
    if (!ownCluster) certificates.push(expiryOf("API server", certificate));
    const [cluster, edge] = await Promise.all([readCluster(kube, status), edgeCertificates(kube)]);
    certificates.push(...edge);
    return { ...known, cluster };
  } catch (error) {
    const server = kube.config.getCurrentCluster()?.server ?? "no address";
    return { ...known, cluster: { unreachable: `${server}: ${describeError(error)}` } };
  }
}
