/** The names that people read for what the engine works on. */

export interface Resource {
  /** Its type, after those of its parents. */
  types: string[];
  /** The last part of its type, such as Server. */
  kind: string;
  name: string;
}

const kindOf = (type = ""): string => type.split(":").at(-1) ?? "";

export function resourceOf(urn: string): Resource {
  const [, , chain = "", ...name] = urn.split("::");
  const types = chain.split("$");
  return { types, kind: kindOf(types.at(-1)), name: name.join("::") };
}

const SECRETS = "Secrets and certificates";

/** By the kind of a resource's outermost parent. Any other component of ours is an add-on. */
const PHASES: Record<string, string[]> = {
  Checks: ["Guard", "Origin", "BackupStore"],
  [SECRETS]: ["Secrets", "Trust", "WebAuthority"],
  "Network, load balancers and servers": ["Fleet"],
  Kubernetes: ["Cluster", "OwnCluster", "Access", "Gate"],
  Storage: ["Longhorn", "RestoredVolumes"],
  ClawManager: ["ClawManager"],
  "The edge, which serves the site": ["Edge"],
  "Final check": ["Seal"],
};

export function phaseOf({ types }: Resource): string {
  const [outermost = ""] = types;
  if (!/(^|\/)clawfleet:/.test(outermost)) return "Your own resources";
  // Keys are made at the very start, long before the rest of their component.
  if (/^(tls|random):/.test(types.at(-1) ?? "")) return SECRETS;
  return Object.keys(PHASES).find((phase) => PHASES[phase]?.includes(kindOf(outermost))) ?? "Add-ons";
}

const GOALS: Partial<Record<string, string>> = {
  ApiReady: "the first server to boot and the Kubernetes API to answer",
  Hosts: "the nodes to take their settings",
  AutoscaledNodes: "the autoscaled nodes to take their labels, or to leave",
  StorageReady: "Longhorn to be ready on every node",
  RestoredVolumes: "the volumes to be restored",
  AdmissionSettled: "the admission policies to take effect",
  Tenants: "the users' namespaces to be prepared",
  CertManagerReady: "cert-manager to be ready",
  LoadedDatabase: "the database",
  Seal: "the final check",
  UpgradeDump: "a dump of the database",
};

/** Completes "waiting for ...". */
export function goalOf({ kind, name }: Resource, op: string): string {
  const isDelete = op.startsWith("delete");
  if (kind === "Member") return `node ${name.replace(/^cluster-/, "")} to ${isDelete ? "leave" : "be ready"}`;
  return isDelete ? `${kind} ${name} to be deleted` : (GOALS[kind] ?? `${kind} ${name}`);
}
