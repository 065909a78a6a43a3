/** Node labels and taints. */
import { z } from "zod";
import { dictionary, fromJson, isRecord, list, matching, Misread, Refusal, scalar } from ".";

const NAME = "[A-Za-z0-9](?:[\\w.-]{0,61}[A-Za-z0-9])?";
const PREFIX = "(?=[^/]{1,253}/)[a-z0-9](?:[a-z0-9-]*[a-z0-9])?(?:\\.[a-z0-9](?:[a-z0-9-]*[a-z0-9])?)*/";
const KEY = `(?:${PREFIX})?${NAME}`;
const RULE = "up to 63 letters, digits and -_. with a letter or digit at each end";
const EFFECTS = ["NoSchedule", "PreferNoSchedule", "NoExecute"];

/** Keys that clawfleet, k3s, the kubelet or Longhorn set and rely on. */
const RESERVED = [
  /^(clawfleet|node\.longhorn\.io|beta\.kubernetes\.io)\//,
  /^kubernetes\.io\/(hostname|os|arch)$/,
  /^topology\.kubernetes\.io\/(region|zone)$/,
  /^node-role\.kubernetes\.io\/(control-plane|etcd|master)$/,
  /^node\.kubernetes\.io\/(instance-type|not-ready|unreachable|unschedulable|network-unavailable|out-of-service|\w+-pressure)$/,
];
const isReserved = (key: string): boolean => RESERVED.some((pattern) => pattern.test(key));
const RESERVED_FIX = "which the cluster itself sets or acts on; use a key of your own, such as example.com/tier";

export interface Taint {
  key: string;
  value: string;
  effect: string;
}

export const showTaint = ({ key, value, effect }: Taint): string => `${key}${value && `=${value}`}:${effect}`;

function checkLabelKey(key: string): string | undefined {
  if (!new RegExp(`^${KEY}$`).test(key)) return `but a label's key is ${RULE}, after an optional prefix/`;
  return isReserved(key) ? RESERVED_FIX : undefined;
}

const labelMap = dictionary(
  "{ tier: gold }",
  checkLabelKey,
  z.preprocess((value) => value ?? "", matching(new RegExp(`^(${NAME})?$`), `but a label's value is ${RULE}`)),
  { orList: true },
);

/** The labels in one entry of a list: `key=value`, `{ key, value }`, or a map of them. */
function labelsIn(entry: unknown): [string, unknown][] | undefined {
  if (typeof entry === "string") {
    const terms = entry.split(/[,\n]/).filter((term) => term.trim() !== "");
    const pairs = terms.map((term) => /^\s*([^=]*?)\s*=(.*)$/.exec(term));
    return pairs.every((pair) => pair !== null) ? pairs.map(([, key = "", value]) => [key, value]) : undefined;
  }
  if (!isRecord(entry)) return undefined;
  if (!("key" in entry || "value" in entry)) return Object.entries(entry);
  const { key, value, ...rest } = entry;
  return typeof key === "string" && Object.keys(rest).length === 0 ? [[key.trim(), value]] : undefined;
}

/** Node labels, typed as a map or as a list in either of the forms that taints have. */
export const labels = z
  .preprocess((raw, context) => {
    const given = fromJson(raw);
    if (!Array.isArray(given) && typeof given !== "string") return given;
    const all = new Map<string, unknown>();
    for (const [i, input] of [given].flat().entries()) {
      const refuse = (message: string) => context.addIssue({ code: "custom", path: [i], input, message });
      const pairs = labelsIn(input);
      if (!pairs) refuse("but must be key=value, or a map of key and value");
      for (const [key, value] of pairs ?? []) {
        if (all.has(key)) refuse("but an earlier label has that key; remove one of the two");
        all.set(key, value);
      }
    }
    return Object.fromEntries(all);
  }, labelMap)
  .prefault({});

/** A selector of labels that must all match, rewritten in a canonical spelling. */
export const selector = scalar("but must be key=value, or several of those with commas between them", (text) => {
  const terms = text.split(",").map((term) => term.trim().replace(/ *==? */, "="));
  return terms.every((term) => new RegExp(`^${KEY}=${NAME}$`).test(term)) ? terms.sort().join(",") : undefined;
});

/** Turns the map form of a taint into the text form; anything else is left for `taint` to refuse. */
function taintText(raw: unknown): unknown {
  const plain = z.union([z.string().trim(), z.number(), z.boolean(), z.instanceof(Misread)]);
  const form = z.strictObject({ key: plain, value: plain.nullish(), effect: plain });
  const parts = isRecord(raw) ? form.safeParse(raw).data : undefined;
  if (!parts) return raw;
  const [typed = "", read = ""] = (["typed", "read"] as const).map((way) => {
    const text = (part: typeof parts.value) => String(part instanceof Misread ? part[way] : (part ?? ""));
    return showTaint({ key: text(parts.key), value: text(parts.value), effect: text(parts.effect) });
  });
  return typed === read ? typed : new Misread(typed, read);
}

const taint = scalar<Taint>(`but must be key=value:Effect, with one of the effects ${EFFECTS.join(", ")}`, (text) => {
  const [, key, value = "", typed = ""] = new RegExp(`^(${KEY})(?:=(${NAME})?)?: ?(\\w+)$`).exec(text) ?? [];
  const effect = EFFECTS.find((name) => name.toLowerCase() === typed.toLowerCase());
  if (!key || !effect) return undefined;
  return isReserved(key) ? new Refusal(`a key ${RESERVED_FIX}`) : { key, value, effect };
});

export const taints = list(z.preprocess(taintText, taint), /[,\n]/)
  .refine((all) => new Set(all.map(({ key, effect }) => `${key}:${effect}`)).size === all.length, {
    error: "but a key may have each effect only once; remove the repeat",
  })
  .default([]);
