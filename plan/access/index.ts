/** Who may use the Kubernetes API. */
import type { Config } from "../../config/schema";
import { ROLES, type Role } from "../../config/schema/operators";
import { DUMPS_NAMESPACE, NAMESPACE } from "../names/clawmanager";
import { EDGE } from "../names/edge";
import { LONGHORN_NAMESPACE } from "../names/longhorn";
import type { Footprint } from "../services/add-on";

export interface AccessPlan extends Pick<Config["access"], "operators" | "oidc"> {
  namespaces: {
    /** Those that the stack's own workloads run in. The namespaces of ClawManager's users are not among them. */
    platform: string[];
    /** Those of `access.namespaces`. */
    own: string[];
  };
}

export const NO_PEOPLE: AccessPlan = { operators: {}, namespaces: { platform: [], own: [] } };

export function planAccess({ access, backups }: Config, addOns: Footprint[]): AccessPlan {
  const ofAddOns = addOns.flatMap(({ namespace }) => namespace ?? []);
  const ofDumps = backups ? [DUMPS_NAMESPACE] : [];
  const platform = [
    ...new Set(["kube-system", LONGHORN_NAMESPACE, NAMESPACE, EDGE.namespace, ...ofDumps, ...ofAddOns]),
  ];
  return { operators: access.operators, oidc: access.oidc, namespaces: { platform, own: access.namespaces } };
}

/** One way into the cluster. The stack output `access` lists them. */
export interface Grant {
  /** Such as `operator ada` or `group engineering`. */
  who: string;
  role: Role;
  expiry?: string;
  generation?: number;
}

export function listGrants({ access: { operators, oidc, kubeconfigGeneration } }: Config): Grant[] {
  // A group that is listed under several roles has the highest of them, which comes last.
  const groups = new Map(ROLES.flatMap((role) => (oidc?.groups[role] ?? []).map((name) => [name, role] as const)));
  return [
    { who: "output kubeconfig", role: "admin", generation: kubeconfigGeneration },
    ...Object.entries(operators).map(([name, terms]) => ({ who: `operator ${name}`, ...terms })),
    ...[...groups].map(([name, role]) => ({ who: `group ${name}`, role })),
  ];
}
