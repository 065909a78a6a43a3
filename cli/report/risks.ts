/** Destructive changes, and the lines that acknowledge them. */
import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { holdsReplicas } from "./nodes";
import { at, textAt, type EngineStep, type Preview } from "./preview";
import { objectName } from "./workloads";

export interface Risk {
  action: "delete" | "replace";
  what: string;
  name: string;
  loss: string;
  /** Such as `prod delete server clawfleet-prod-workers-4-99b4f 3fa91c07`. */
  acknowledgement: string;
}

/** For each kind of resource, what to call it and what is lost with it. */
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
  ["BackupStore", ["backups", "Nothing is backed up any more. The bucket keeps what it has."]],
]);
const STORAGE_NODE = "It holds volume replicas, which have to move before its disk is erased.";

/** Tells this very object from a later one of the same name. A password has no id, but it has a generation. */
function identityOf({ urn, old }: EngineStep): unknown[] {
  return [urn, old?.id, at(old?.outputs, "metadata", "uid"), at(old?.inputs, "keepers")];
}

function acknowledgeable(stack: string, risk: Omit<Risk, "acknowledgement">, identity: unknown[]): Risk {
  const fingerprint = createHash("sha256").update(JSON.stringify(identity)).digest("hex").slice(0, 8);
  const words = [stack, risk.action, risk.what, risk.name, fingerprint].map((word) => word.replace(/[^\w./-]/g, "_"));
  return { ...risk, acknowledgement: words.join(" ") };
}

const movesCode = (step: EngineStep): boolean =>
  at(step.old?.inputs, "__provider") !== at(step.new?.inputs, "__provider");

/** To the engine, loading a dump over a live database is a mere update. */
function reload(stack: string, step: EngineStep): Risk[] {
  const load = at(step.new?.inputs, "load");
  const loss = "What was written since that dump survives only in the dump that is taken first.";
  const risk = { action: "replace" as const, what: "database", name: textAt(load, "dump") ?? "", loss };
  // A move from a checkout to the package updates every step, and runs none.
  const isMove = isDeepStrictEqual(load, at(step.old?.inputs, "load")) && movesCode(step);
  return step.action === "update" && !isMove ? [acknowledgeable(stack, risk, [step.urn, at(load, "generation")])] : [];
}

export function risks({ stack = "", steps }: Preview): Risk[] {
  return steps.flatMap((step) => {
    const { action, kind, old } = step;
    if (kind === "LoadedDatabase") return reload(stack, step);
    const found = DESTRUCTIVE.get(kind);
    if (!found || (action !== "delete" && action !== "replace") || old?.retainOnDelete) return [];
    const [what, loss] = found;
    const name = textAt(old?.inputs, "name") ?? objectName(step);
    const isStorage = kind === "Server" && holdsReplicas(steps, name);
    return acknowledgeable(stack, { action, what, name, loss: isStorage ? STORAGE_NODE : loss }, identityOf(step));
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
