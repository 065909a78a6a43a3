/** What ClawManager may use beyond its own namespaces: private servers, and Secrets. */
import { integer, list, Refusal, scalar, section } from "../values";
import { cidr, contains, PRIVATE_RANGES } from "../values/addresses";
import { isOlder } from "./release";
import { rule, type Rule } from "./rule";

const OF_THE_PLATFORM = /^(kube-|clawfleet-|clawmanager-)|^(longhorn-system|cert-manager)$/;

const namespace = scalar("but must be the name of a namespace, such as models", (text) => {
  if (OF_THE_PLATFORM.test(text)) return new Refusal("which belongs to the platform; use a namespace of your own");
  return /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/.test(text) ? text : undefined;
});

/** Namespaces that are neither the platform's nor those of ClawManager's users. */
export const foreignNamespaces = list(namespace)
  .transform((names) => [...new Set(names)].sort())
  .default([]);

const RANGES = [...PRIVATE_RANGES, "100.64.0.0/10"];
const address = cidr.refine((range) => RANGES.some((outer) => contains(outer, range)), {
  error: `but must be within ${RANGES.join(", ")}; the app reaches public addresses without an entry`,
});

export const privateServers = list(
  section({
    address: address.optional().describe("Its address or range, if it is outside the cluster."),
    namespace: namespace.optional().describe("Its namespace, if it runs in the cluster."),
    port: integer(1, 65_535).describe("Its TCP port. In the cluster that is the pod's port, not the Service's."),
  }),
).default([]);

const serversAreSomewhere = rule(["app"], function* ({ app }) {
  for (const [i, server] of app.privateServers.entries()) {
    if (!server.address !== !server.namespace) continue;
    yield { key: `app.privateServers[${i}]`, value: server, fix: "but needs an address or a namespace; set just one" };
  }
});

/** Agents' requests leave through the app's pod, and only its proxy keeps them from what that pod may reach. */
const FIRST_WITH_FILTER = "v2026.8.1";

const proxyGuardsThem = rule(["app", "release"], function* ({ app, release }) {
  const tag = /:(v\d{4}\.\d+\.\d+)(@|$)/.exec(release.images.app)?.[1];
  if (app.privateServers.length === 0 || !tag || !isOlder(tag, FIRST_WITH_FILTER)) return;
  const fix = `but its proxy would let every agent reach app.privateServers; use ${FIRST_WITH_FILTER} or later`;
  yield { key: "release.images.app", value: release.images.app, fix };
});

export const APP_ACCESS_RULES: Rule[] = [serversAreSomewhere, proxyGuardsThem];
