import { z } from "zod";
import { invalid } from "./errors";
import type { Labels } from "./types";

const WORD = "[a-zA-Z0-9](?:[-_.a-zA-Z0-9]{0,61}[a-zA-Z0-9])?";
const KEY = `(?:[a-zA-Z0-9](?:[-.a-zA-Z0-9]{0,251}[a-zA-Z0-9])?/)?${WORD}`;

export const LABEL_KEY = new RegExp(`^${KEY}$`);
export const LABEL_VALUE = new RegExp(`^(?:${WORD})?$`);

export const labels = z.record(
  z
    .string()
    .regex(LABEL_KEY)
    .refine((key) => !key.startsWith("hetzner.cloud/")),
  z.string().regex(LABEL_VALUE),
);

const PRESENCE = new RegExp(`^(!?)(${KEY})$`);
const EQUALITY = new RegExp(`^(${KEY})\\s*(==?|!=)\\s*(${WORD})?$`);
const MEMBERSHIP = new RegExp(`^(${KEY})\\s+(in|notin)\\s*\\(([^()]*)\\)$`);

type Test = (labels: Labels) => boolean;

function parseTerm(term: string): Test {
  const [, not, name] = PRESENCE.exec(term) ?? [];
  if (name) return (labels) => Object.hasOwn(labels, name) === !not;

  const [, key, operator, list = ""] = EQUALITY.exec(term) ?? MEMBERSHIP.exec(term) ?? [];
  if (!key) throw invalid("label_selector", `cannot parse '${term}'`);
  const values: (string | undefined)[] = list.split(",").map((value) => value.trim());
  const negated = operator === "!=" || operator === "notin";
  return (labels) => values.includes(labels[key]) !== negated;
}

/** Throws `invalid_input` if the selector is malformed. */
export function parseSelector(selector: string): (item: { labels: Labels }) => boolean {
  const tests = selector.split(/,(?![^(]*\))/).map((term) => parseTerm(term.trim()));
  return (item) => tests.every((test) => test(item.labels));
}
