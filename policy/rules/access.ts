import type { ResourceValidationPolicy } from "@pulumi/policy";
import * as ipaddr from "ipaddr.js";
import { z } from "zod";
import { contains, prefixOf } from "../../config/values/addresses";
import { NAMESPACE } from "../../plan/names/clawmanager";
import { kindOf } from "./resources";

const SSH_PORT = 22;
/** Ranges that add up to more than one network with this prefix length count as open to the world. */
const WIDEST_PREFIX = { ipv4: 8, ipv6: 16 };
const NOT_ROUTED = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7"];

const rule = z.object({
  direction: z.string(),
  protocol: z.string(),
  port: z.string().nullish(),
  sourceIps: z.array(z.string()).nullish(),
});

function admitsSsh({ direction, protocol, port }: z.output<typeof rule>): boolean {
  if (direction !== "in" || protocol !== "tcp") return false;
  if (!port || port === "any") return true;
  const [first = 0, last = first] = port.split("-").map(Number);
  return first <= SSH_PORT && SSH_PORT <= last;
}

const asRange = (source: string): string =>
  source.includes("/") ? source : `${source}/${source.includes(":") ? 128 : 32}`;

/** Adds the ranges up, so that two halves of the internet count as the whole of it. */
function tooWide(sources: string[]): string[] {
  const all = [...new Set(sources.map(asRange))];
  const outermost = all.filter(
    (range) => ![...NOT_ROUTED, ...all.filter((other) => other !== range)].some((outer) => contains(outer, range)),
  );
  return Object.entries(WIDEST_PREFIX).flatMap(([family, widest]) => {
    const ranges = outermost.filter((range) => ipaddr.parseCIDR(range)[0].kind() === family);
    return ranges.reduce((share, range) => share + 2 ** (widest - prefixOf(range)), 0) > 1 ? ranges : [];
  });
}

export const noOpenSsh: ResourceValidationPolicy = {
  name: "no-open-ssh",
  description: "SSH is not open to the world.",
  validateResource({ type, props }, report) {
    if (type !== "hcloud:index/firewall:Firewall") return;
    const rules = z.array(rule).nullish().parse(props.rules) ?? [];
    const open = tooWide(rules.filter(admitsSsh).flatMap(({ sourceIps }) => sourceIps ?? []));
    if (open.length > 0) report(`SSH is open to ${open.join(", ")}; put only your own addresses in access.sshCidrs.`);
  },
};

const subject = z.object({ kind: z.string(), name: z.string(), namespace: z.string().optional() });
const APP_GROUPS = ["system:authenticated", "system:serviceaccounts", `system:serviceaccounts:${NAMESPACE}`];

function includesApp({ kind, name, namespace }: z.output<typeof subject>): boolean {
  if (kind === "ServiceAccount") return namespace === NAMESPACE;
  return kind === "Group" ? APP_GROUPS.includes(name) : name.startsWith(`system:serviceaccount:${NAMESPACE}:`);
}

export const noClusterAdmin: ResourceValidationPolicy = {
  name: "no-cluster-admin",
  description: "ClawManager, which runs untrusted agents, is not cluster-admin.",
  validateResource(resource, report) {
    if (!["ClusterRoleBinding", "RoleBinding"].includes(kindOf(resource))) return;
    if (z.object({ name: z.string() }).parse(resource.props.roleRef).name !== "cluster-admin") return;
    // It matters who is bound, since Longhorn binds an account of its own to that role.
    const holder = z.array(subject).nullish().parse(resource.props.subjects)?.find(includesApp);
    if (holder) report(`${holder.name} is bound to cluster-admin; set app.clusterAdmin to false.`);
  },
};
