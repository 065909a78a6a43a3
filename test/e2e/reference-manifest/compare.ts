/** Every difference between two sets of objects, in any field. */
import { isDeepStrictEqual } from "node:util";
import type { V1PolicyRule, V1Probe } from "@kubernetes/client-node";
import { isRecord } from "../../../config/values";
import { idOf, type KubeObject } from "./objects";

export interface Difference {
  change: "added" | "removed" | "set";
  /** The object and the way to the field, separated by spaces. Items of a list go by their port or name. */
  at: string;
  ours?: unknown;
}

const mapValues = (record: object, change: (value: unknown, key: string) => unknown): Record<string, unknown> =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));

const repository = (image: string): string => image.replace(/^docker\.io\/(library\/)?|:[^/]+$/g, "");

function verbsByResource(rules: V1PolicyRule[]): Record<string, string> {
  const entries = rules.flatMap(({ apiGroups = [], resources = [], verbs }) =>
    apiGroups.flatMap((group) =>
      resources.map((resource) => [group ? `${resource}.${group}` : resource, verbs] as const),
    ),
  );
  const verbsOf = (wanted: string) => entries.flatMap(([resource, verbs]) => (resource === wanted ? verbs : []));
  return Object.fromEntries(entries.map(([resource]) => [resource, verbsOf(resource).sort().join(" ")]));
}

/** What a probe asks, without how often and how patiently. */
function question({ exec, httpGet, tcpSocket }: V1Probe): string {
  if (httpGet) return `${httpGet.scheme ?? "HTTP"} ${httpGet.port} ${httpGet.path ?? "/"}`;
  return tcpSocket ? `TCP ${tcpSocket.port}` : (exec?.command ?? []).join(" ");
}

/** Leaves out what cannot be the same (tags, secret values) and what means nothing (order). */
function comparable(value: unknown, key = ""): unknown {
  if (key === "image") return repository(String(value));
  if (key === "value" && String(value).startsWith("ghcr.io/")) return repository(String(value));
  if (key.endsWith("Probe")) return question(value as V1Probe);
  if (key === "stringData") return mapValues(value as object, () => ({}));
  if (key === "rules") return verbsByResource(value as V1PolicyRule[]);
  if (Array.isArray(value)) {
    const items: unknown[] = value;
    if (!items.every(isRecord)) return items;
    return Object.fromEntries(
      items.map((item, i) => [(item.containerPort ?? item.name ?? i) as string, comparable(item)]),
    );
  }
  if (!isRecord(value)) return value;
  const isDefault = ([field, inner]: [string, unknown]) => inner === "" || (field === "type" && inner === "ClusterIP");
  return mapValues(Object.fromEntries(Object.entries(value).filter((entry) => !isDefault(entry))), comparable);
}

function walk(theirs: unknown, ours: unknown, path: string[]): Difference[] {
  const at = path
    .join(" ")
    .replace(" spec template spec ", " pod ")
    .replace(/ pod containers \S+ /, " container ");
  if (isDeepStrictEqual(theirs, ours)) return [];
  // A single value that only we set is compared too; a whole structure is the business of its own tests.
  if (theirs === undefined && typeof ours === "object") return [{ change: "added", at }];
  if (ours === undefined) return [{ change: "removed", at }];
  if (!isRecord(theirs) || !isRecord(ours)) return [{ change: "set", at, ours }];
  return Object.keys({ ...theirs, ...ours }).flatMap((key) => walk(theirs[key], ours[key], [...path, key]));
}

export function compare(theirs: KubeObject[], ours: KubeObject[]): Difference[] {
  const byId = (objects: KubeObject[]) => Object.fromEntries(objects.map((one) => [idOf(one), comparable(one)]));
  return walk(byId(theirs), byId(ours), []);
}
