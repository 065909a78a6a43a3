/** Node labels and taints. */
import { z } from "zod";
import { dictionary, isRecord, list, matching, Refusal, scalar } from "./values";

const NAME = "[A-Za-z0-9](?:[\\w.-]{0,61}[A-Za-z0-9])?";
const PREFIX = "(?=[^/]{1,253}/)[a-z0-9](?:[a-z0-9-]*[a-z0-9])?(?:\\.[a-z0-9](?:[a-z0-9-]*[a-z0-9])?)*/";
const KEY = `(?:${PREFIX})?${NAME}`;
const RULE = "up to 63 letters, digits and -_. with a letter or digit at each end";
const EFFECTS = ["NoSchedule", "PreferNoSchedule", "NoExecute"];

/** Keys that clawfleet, k3s, the kubelet or Longhorn set and rely on. */
const RESERVED =
  /^(clawfleet|node\.longhorn\.io|((beta|node|topology)\.)?kubernetes\.io)\/|^node-role\.kubernetes\.io\/(control-plane|etcd|master)$/;
const RESERVED_FIX = "which the cluster itself sets; use a key of your own, such as example.com/tier";

export interface Taint {
  key: string;
  value: string;
  effect: string;
}

export const showTaint = ({ key, value, effect }: Taint): string => `${key}${value && `=${value}`}:${effect}`;

function checkLabelKey(key: string): string | undefined {
  if (!new RegExp(`^${KEY}$`).test(key)) return `but a label's key is ${RULE}, after an optional prefix/`;
  return RESERVED.test(key) ? RESERVED_FIX : undefined;
}

export const labels = dictionary(
  "{ tier: gold }",
  checkLabelKey,
  z.preprocess((value) => value ?? "", matching(new RegExp(`^(${NAME})?$`), `but a label's value is ${RULE}`)),
);

/** Labels that must all match, in one spelling. */
export const selector = scalar("but must be key=value, or several of those with commas between them", (text) => {
  const terms = text.split(",").map((term) => term.trim().replace(/ *==? */, "="));
  return terms.every((term) => new RegExp(`^${KEY}=${NAME}$`).test(term)) ? terms.sort().join(",") : undefined;
});

/** Turns the map form of a taint into the text form; anything else is left for `taint` to refuse. */
function taintText(raw: unknown): unknown {
  const plain = z.union([z.string().trim(), z.number(), z.boolean()]).transform(String);
  const parts = isRecord(raw) && z.strictObject({ key: plain, value: plain.nullish(), effect: plain }).safeParse(raw);
  return parts && parts.success ? showTaint({ ...parts.data, value: parts.data.value ?? "" }) : raw;
}

const taint = scalar<Taint>(`but must be key=value:Effect, with one of the effects ${EFFECTS.join(", ")}`, (text) => {
  const [, key, value = "", typed = ""] = new RegExp(`^(${KEY})(?:=(${NAME})?)?: ?(\\w+)$`).exec(text) ?? [];
  const effect = EFFECTS.find((name) => name.toLowerCase() === typed.toLowerCase());
  if (!key || !effect) return undefined;
  return RESERVED.test(key) ? new Refusal(`a key ${RESERVED_FIX}`) : { key, value, effect };
});

export const taints = list(z.preprocess(taintText, taint), /[,\n]/)
  .refine((all) => new Set(all.map(({ key, effect }) => `${key}:${effect}`)).size === all.length, {
    error: "but a key may have each effect only once; remove the repeat",
  })
  .default([]);
