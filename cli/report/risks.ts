/** Destructive changes, and the lines that acknowledge them. */
import { createHash } from "node:crypto";
import { holdsReplicas } from "./nodes";
import { at, textAt, type Preview, type Step } from "./preview";
import { objectName } from "./workloads";

export interface Risk {
  action: "delete" | "replace";
  what: string;
  name: string;
  loss: string;
  /** Such as `prod delete server clawfleet-prod-workers-4-99b4f 3fa91c07`. */
  acknowledgement: string;
}

/** By kind: a word for it, and what goes with it. */
const DESTRUCTIVE = new Map<string, [what: string, loss: string]>([
  ["Server", ["server", "Its disk is erased."]],
  ["Volume", ["volume", "All data in it is lost."]],
  ["PersistentVolume", ["volume", "All data in it is lost."]],
  ["PersistentVolumeClaim", ["claim", "All data in its volume is lost."]],
  ["Namespace", ["namespace", "Everything in it is deleted, claims included."]],
  ["CustomResourceDefinition", ["definition", "Every object of this kind is deleted."]],
  ["SelfSignedCert", ["CA", "Whoever trusts it, or holds a certificate from it, is locked out."]],
  ["RandomPassword", ["secret", "The old value is gone, and whatever still uses it is locked out."]],
  ["Network", ["network", "The nodes lose each other."]],
  ["LoadBalancer", ["balancer", "Its public addresses are given up."]],
]);
const STORAGE_NODE = "It holds volume replicas, which have to move before its disk is erased.";

/** Tells this very object from a later one of the same name. A password has no id, but it has a generation. */
function fingerprint({ urn, old }: Step): string {
  const identity = [urn, old?.id, at(old?.outputs, "metadata", "uid"), at(old?.inputs, "keepers")];
  return createHash("sha256").update(JSON.stringify(identity)).digest("hex").slice(0, 8);
}

export function risks({ stack = "", steps }: Preview): Risk[] {
  return steps.flatMap((step) => {
    const { action, kind, old } = step;
    const found = DESTRUCTIVE.get(kind);
    if (!found || (action !== "delete" && action !== "replace") || old?.retainOnDelete) return [];
    const [what, loss] = found;
    const name = textAt(old?.inputs, "name") ?? objectName(step);
    const words = [stack, action, what, name, fingerprint(step)].map((word) => word.replace(/[^\w./-]/g, "_"));
    const isStorage = kind === "Server" && holdsReplicas(steps, name);
    return { action, what, name, loss: isStorage ? STORAGE_NODE : loss, acknowledgement: words.join(" ") };
  });
}

export type Acknowledged = (risk: Risk) => boolean;

/** @param byName for a sandbox, whose objects have other fingerprints than the real ones */
export function acknowledgedIn(text: string, byName = false): Acknowledged {
  const key = (line: string): string =>
    line
      .replace(/#.*/, "")
      .trim()
      .split(/\s+/)
      .slice(0, byName ? -1 : undefined)
      .join(" ");
  const lines = new Set(text.split("\n").map(key));
  return ({ acknowledgement }) => lines.has(key(acknowledgement));
}
