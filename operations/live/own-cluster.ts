/** Asks the user's cluster what the plan needs to know, and changes nothing in it. */
import { readFileSync } from "node:fs";
import type { V1Node } from "@kubernetes/client-node";
import type { Config } from "../../config/schema";
import { ConfigError } from "../../config/values/problems";
import { addressAt } from "../../plan/fleet/network";
import { nameOf } from "../../plan/kubernetes/objects";
import { IDENTITY } from "../../plan/names/cluster";
import type { OwnClusterFacts } from "../../plan/own-cluster";
import { describeError } from "../base/wait";
import { connect, ifExists, type Kube } from "../kubernetes/client";

const alone = (address: string): string => `${address}/${address.includes(":") ? 128 : 32}`;

/** A node's own addresses, and the first two of its pod range, which most network plugins give to the node. */
function rangesOf({ spec, status }: V1Node): string[] {
  const own = (status?.addresses ?? []).filter(({ type }) => type.endsWith("IP")).map(({ address }) => alone(address));
  return spec?.podCIDR?.includes(".") ? [...own, `${addressAt(spec.podCIDR, 0)}/31`] : own;
}

/**
 * Whether a node takes ordinary pods. One that is cordoned or down still counts, or every reboot would change the plan.
 */
const isOpen = ({ spec }: V1Node): boolean =>
  (spec?.taints ?? []).every(
    ({ key, effect }) => effect === "PreferNoSchedule" || key.startsWith("node.kubernetes.io/"),
  );

async function look(kube: Kube): Promise<Omit<OwnClusterFacts, "kubeconfig">> {
  const [version, nodes, namespaces, classes, api, identity, issuers] = await Promise.all([
    kube.version.getCode(),
    kube.core.listNode(),
    kube.core.listNamespace(),
    kube.storage.listStorageClass(),
    ifExists(kube.discovery.readNamespacedEndpointSlice({ namespace: "default", name: "kubernetes" })),
    ifExists(kube.core.readNamespacedConfigMap(IDENTITY)),
    ifExists<unknown>(
      kube.custom.listClusterCustomObject({ group: "cert-manager.io", version: "v1", plural: "clusterissuers" }),
    ),
  ]);
  const hostRanges = nodes.items.flatMap(rangesOf);
  const cidrs = api?.endpoints.flatMap(({ addresses }) => addresses.map(alone)).sort() ?? [];
  const ports = api?.ports?.flatMap(({ port }) => port ?? []) ?? [];
  return {
    id: namespaces.items.find((one) => nameOf(one) === "kube-system")?.metadata?.uid ?? "",
    minor: parseInt(version.minor, 10),
    openNodes: nodes.items.filter(isOpen).length,
    hostRanges,
    // An empty list in a policy would mean everyone.
    apiServers:
      cidrs.length > 0 && ports.length > 0 ? { cidrs, ports } : { cidrs: hostRanges.toSorted(), ports: [443, 6443] },
    classes: classes.items.map(nameOf),
    namespaces: namespaces.items.map(nameOf),
    hasCertManager: issuers !== undefined,
    owner: identity?.data?.name,
  };
}

export async function lookUpOwnCluster({ cluster }: Config): Promise<OwnClusterFacts> {
  const given = cluster?.kubeconfig ?? "";
  const refusal = (fix: string) => new ConfigError([{ key: "cluster.kubeconfig", value: given, fix }]);
  let kubeconfig = given;
  try {
    if (!/^\{|\n/.test(given)) kubeconfig = readFileSync(given.replace(/^~(?=\/)/, process.env.HOME ?? "~"), "utf8");
  } catch {
    throw refusal("which is neither a kubeconfig's text nor a file that can be read; correct it");
  }
  // The parser's own message is dropped, since it would quote the private key.
  const kube = await connect(kubeconfig).catch(() => undefined);
  const server = kube?.config.getCurrentCluster()?.server;
  if (!kube || !server)
    throw refusal("but is no kubeconfig with a current context; use `kubectl config view --minify --flatten`");
  const found = await look(kube).catch((error: unknown) => {
    throw refusal(`but ${server} could not be read with it (${describeError(error)}); it must be an administrator's`);
  });
  return { ...found, kubeconfig };
}
