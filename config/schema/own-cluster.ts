/** A cluster that the user brings, in place of a fleet. */
import { isIP } from "node:net";
import { defaulted, dictionary, list, matching, oneOf, scalar, section, word } from "../values";
import { cidr } from "../values/addresses";
import { rule, type Rule } from "./rule";

const className = word(/^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/, "but must be the name of a StorageClass");
const annotationKey = (key: string): string | undefined =>
  /^([a-z0-9.-]+\/)?\w[\w.-]*$/.test(key)
    ? undefined
    : "which is no annotation's name; use one such as example.com/name";

export const cluster = section({
  kubeconfig: matching(/\S/, "but must be a kubeconfig's text or path").describe(
    "The kubeconfig's text (set it with --secret), or its path. Its current context is used.",
  ),
  storageClasses: section({
    singleWriter: className.describe("The class of ReadWriteOnce claims."),
    shared: className.describe("The class of ReadWriteMany claims."),
  })
    .optional()
    .describe("Classes that the cluster has. With them, Longhorn is not installed."),
  nodeCidrs: list(cidr)
    .default([])
    .describe("Further ranges from which nodes reach pods, for nodes that join between two runs of `up`."),
  podCidrs: list(cidr)
    .optional()
    .describe("The ranges of the pods' addresses, in which Hermes trusts a proxy. By default all private ranges."),
  web: defaulted({
    serviceType: oneOf("a type of Service", ["LoadBalancer", "NodePort", "ClusterIP"])
      .default("LoadBalancer")
      .describe("The type of the edge's Service."),
    annotations: dictionary("{ example.com/name: value }", annotationKey, matching(/^/, "but must be text")).describe(
      "Annotations of that Service, for the cluster's load balancer controller.",
    ),
    address: scalar("but must be an IP address; a name goes in domain", (text) => (isIP(text) ? text : undefined))
      .optional()
      .describe("The address at which people reach that Service, for the URL and the certificate."),
    proxyFrom: list(cidr).default([]).describe("The balancer's ranges, if it sends the PROXY protocol."),
  }).describe("How the edge is reached."),
})
  .optional()
  .describe("Deploys to a cluster that you have, with no fleet and no Hetzner token.");

export const NO_FLEET = "but cluster.kubeconfig brings a cluster whose servers clawfleet does not manage; remove it";

const ownClusterHasNoFleet = rule(["cluster", "access", "workloads", "storage"], function* (config) {
  if (!config.cluster) return;
  for (const name of ["apiCidrs", "sshCidrs", "sshKeys"] as const) {
    if (config.access[name].length > 0) yield { key: `access.${name}`, value: config.access[name], fix: NO_FLEET };
  }
  for (const [name, { pool }] of Object.entries(config.workloads)) {
    if (pool) yield { key: `workloads.${name}.pool`, value: pool, fix: NO_FLEET };
  }
  if (!config.cluster.storageClasses) return;
  for (const name of ["replicas", "encrypted"] as const) {
    const fix = "but that is a setting of Longhorn, which cluster.storageClasses leaves out; remove it";
    if (config.storage[name]) yield { key: `storage.${name}`, value: config.storage[name], fix };
  }
});

const volumesNeedLonghorn = rule(["cluster", "restore"], function* (config) {
  if (!config.cluster?.storageClasses || !config.restore || config.restore.database) return;
  const fix = "but only Longhorn can restore volumes; remove it, or restore the database alone with restore.database";
  yield { key: "cluster.storageClasses", value: config.cluster.storageClasses, fix };
});

export const CLUSTER_RULES: Rule[] = [ownClusterHasNoFleet, volumesNeedLonghorn];
