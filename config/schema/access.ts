/** Who may reach the cluster. */
import { defaulted, integer, list, Refusal, scalar } from "../values";
import { cidr, coverIpv4, overlap } from "../values/addresses";
import { generation, serverType } from "./fleet";
import { oidc, OIDC_RULES } from "./oidc";
import { OPERATOR_RULES, operators, ownNamespaces } from "./operators";
import { rule, type Rule } from "./rule";

/** Hetzner's limit for one firewall rule. */
const MAX_RANGES = 100;

export const LOGINS_PER_MINUTE = 10;

const unique = <T>(items: T[]): T[] => [...new Set(items)].sort();

const allowList = list(cidr)
  .transform(unique)
  .refine((all) => all.length <= MAX_RANGES, { error: `but may hold at most ${MAX_RANGES} entries; use wider ranges` })
  .default([]);

const sshKey = scalar("but must be the text of a public key, such as that of ~/.ssh/id_ed25519.pub", (text) => {
  const [, type = "", body = ""] = /^((?:sk-)?(?:ssh|ecdsa)-[\w@.-]+)\s+([A-Za-z0-9+/]+=*)(?:\s.*)?$/.exec(text) ?? [];
  if (!type) return undefined;
  // A key is a series of length-prefixed fields, the first of which repeats its type.
  const bytes = Buffer.from(body, "base64");
  let end = 0;
  while (end + 4 <= bytes.length) end += 4 + bytes.readUInt32BE(end);
  const whole = end === bytes.length && end > type.length + 4 && bytes.toString("latin1", 4).startsWith(type);
  return whole ? `${type} ${body}` : new Refusal("which is cut short or damaged; paste the whole line again");
});

export const access = defaulted({
  apiCidrs: allowList.describe("Who may reach the Kubernetes API; anyone if empty."),
  webCidrs: allowList.describe("Who may reach the site; anyone if empty."),
  trustedProxies: allowList.describe(
    "The ranges of a CDN or proxy in front of the site, whose X-Forwarded headers are believed.",
  ),
  loginsPerMinute: integer(1, 100_000)
    .default(LOGINS_PER_MINUTE)
    .describe("How many logins each edge pod takes from one address in a minute. Raise it for an office behind one."),
  sshCidrs: allowList.describe("Who may reach SSH on public nodes; no one if empty."),
  // The text is split only before public keys. A pasted private key stays in one piece, so that the refusal can hide
  // it.
  sshKeys: list(sshKey, /\r?\n(?=\s*(?:ssh|ecdsa|sk)-)/)
    .transform(unique)
    .default([])
    .describe("The public keys that may log in as root."),
  gateway: defaulted({
    serverType: serverType.optional().describe("Its server type; by default the smallest."),
    generation: generation.describe("Raise it to replace the gateway."),
  }).describe("The server that enforces apiCidrs and is the private pools' NAT."),
  operators,
  kubeconfigGeneration: generation.describe("Raise it to revoke the output `kubeconfig` and issue a new one."),
  oidc,
  namespaces: ownNamespaces,
}).describe("Who may reach the cluster.");

const accessCanBeUsed = rule(["access"], function* ({ access }) {
  if (access.sshCidrs.length > 0 && access.sshKeys.length === 0) {
    yield { key: "access.sshCidrs", value: access.sshCidrs, fix: "but no key could log in; add one to access.sshKeys" };
  }
  if (access.apiCidrs.length > 0 && access.apiCidrs.every((range) => range.includes(":"))) {
    const fix = "but the API is reached over IPv4; add the IPv4 address that you run Pulumi from";
    yield { key: "access.apiCidrs", value: access.apiCidrs, fix };
  }
});

const proxiesCanBeTrusted = rule(["access"], function* ({ access: { trustedProxies, webCidrs } }) {
  const key = "access.trustedProxies";
  if (coverIpv4(trustedProxies) || trustedProxies.includes("::/0")) {
    const fix = "but then anyone could claim any address and escape the login limit; list only the proxy's ranges";
    yield { key, value: trustedProxies, fix };
  }
  const reaches = trustedProxies.some((proxy) => webCidrs.some((range) => overlap(range, proxy)));
  if (trustedProxies.length > 0 && webCidrs.length > 0 && !reaches) {
    const fix = "but access.webCidrs, which judges who connects, keeps them all out; add them there";
    yield { key, value: trustedProxies, fix };
  }
});

export const ACCESS_RULES: Rule[] = [accessCanBeUsed, proxiesCanBeTrusted, ...OPERATOR_RULES, ...OIDC_RULES];
