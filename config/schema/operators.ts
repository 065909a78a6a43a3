/** The people who get a kubeconfig of their own, and the namespaces that their roles extend to. */
import { dictionary, list, oneOf, Refusal, scalar, section, word } from "../values";
import { readTime } from "../values/times";
import { generation } from "./fleet";
import { rule, type Rule } from "./rule";

export const ROLES = ["view", "edit", "admin"] as const;
export type Role = (typeof ROLES)[number];

const MAX_DAYS = 3650;

/** The hours in a span such as `90d` or `8h`, or undefined if the text is no span. */
export function hoursIn(span: string): number | undefined {
  const [, count, unit = ""] = /^(\d+) ?(h|hours?|d|days?)$/i.exec(span) ?? [];
  return count === undefined ? undefined : Number(count) * (/^d/i.test(unit) ? 24 : 1);
}

const expiry = scalar("but must be a date such as 2027-06-30, a time, or a span such as 90d or 8h", (text) => {
  const hours = hoursIn(text);
  // Pulumi rewrites a date without quotes as its midnight, so a date has to mean just that.
  if (hours === undefined) return readTime(text, "00:00");
  if (hours < 1 || hours > MAX_DAYS * 24) return new Refusal(`but a span must be from 1h to ${MAX_DAYS}d`);
  return hours % 24 === 0 ? `${hours / 24}d` : `${hours}h`;
});

const operatorName = (name: string): string | undefined =>
  /^[a-z0-9][a-z0-9_-]{0,39}$/.test(name)
    ? undefined
    : "but a name has up to 40 lower-case letters, digits, hyphens and underscores, such as ada-lovelace";

export const operators = dictionary(
  "{ ada: { role: view } }",
  operatorName,
  section({
    role: oneOf("a role", ROLES).describe("What they may do."),
    expiry: expiry
      .default("365d")
      .describe("When their kubeconfig ends: as a date begins in UTC, or a span after it was issued."),
    generation: generation.describe("Raise it to revoke their kubeconfig and issue a new one."),
  }),
).describe("The people who get a kubeconfig of their own, by name.");

export const ownNamespaces = list(word(/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/, "but must be the name of a namespace"))
  .transform((names) => [...new Set(names)].sort())
  .default([])
  .describe("Namespaces of your own, which the role `view` may read and the role `edit` may change.");

const namespacesAreTheUsers = rule(["access"], function* ({ access }) {
  const ours = access.namespaces.filter((name) =>
    /^((kube|clawfleet|clawmanager)-.*|longhorn-system|cert-manager)$/.test(name),
  );
  for (const value of ours) {
    const fix = "but it is one of the platform's namespaces, whose Secrets are for the role admin alone; remove it";
    yield { key: "access.namespaces", value, fix };
  }
});

const onlyOnAFleet = rule(["access", "cluster"], function* ({ access, cluster }) {
  if (!cluster) return;
  const isSet = {
    operators: Object.keys(access.operators).length > 0,
    namespaces: access.namespaces.length > 0,
    kubeconfigGeneration: access.kubeconfigGeneration !== 1,
  };
  const fix =
    "but clawfleet does not hold the CA of the cluster that cluster.kubeconfig names, so it can neither issue nor " +
    "revoke a kubeconfig there; remove it, and grant access by that cluster's own means";
  for (const key of ["operators", "namespaces", "kubeconfigGeneration"] as const) {
    if (isSet[key]) yield { key: `access.${key}`, value: access[key], fix };
  }
});

export const OPERATOR_RULES: Rule[] = [namespacesAreTheUsers, onlyOnAFleet];
