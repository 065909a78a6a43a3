/** Schemas for lists and maps as people type them. */
import { z } from "zod";
import { fromJson, isBlank, isRecord, Misread } from "./data";

/** A list, a single value, or several values in one string. */
export function list<T extends z.ZodType>(item: T, separator = /[\s,]+/) {
  return z.preprocess((raw) => {
    const value = fromJson(raw);
    const items: unknown[] = Array.isArray(value) ? value : [value];
    return items.flatMap((entry) => {
      if (typeof entry !== "string") return [entry];
      const parts = entry.split(separator).filter((part) => part.trim() !== "");
      // A blank entry stays, to be refused: dropping it could turn an allow-list into no list.
      return parts.length > 0 ? parts : [entry];
    });
  }, z.array(item));
}

/** A map with fixed keys, in which one of them without a value counts as left out. */
export function section<Shape extends z.ZodRawShape>(shape: Shape) {
  const known = Object.keys(shape).join(" ");
  return z.preprocess(
    (raw) => {
      const value = isBlank(raw) ? {} : fromJson(raw);
      // zod would take a `Misread` for a map.
      if (value instanceof Misread) return value.typed;
      if (!isRecord(value)) return value;
      // An unknown key stays, to be refused: `{ count:4 }` is one, with no value.
      return Object.fromEntries(Object.entries(value).filter(([k, v]) => !(isBlank(v) && Object.hasOwn(shape, k))));
    },
    z.strictObject(shape, {
      // The message lists the known keys, from which issues.ts makes a suggestion for each unknown one.
      error: (issue) =>
        issue.code === "unrecognized_keys" ? known : `but must be a map with the keys ${known.replaceAll(" ", ", ")}`,
    }),
  );
}

/** A section that may be left out whole. */
export function defaulted<Shape extends z.ZodRawShape>(shape: Shape) {
  return section(shape).prefault({});
}

const MAX_KEY_LENGTH = 1000;

/** The maps that may also be typed as a list, for the editors' schema. */
export const listable = new WeakSet<object>();

/** A map with keys of the user's choice. `checkKey` returns what is wrong with a key, if anything. */
export function dictionary<T extends z.ZodType>(
  example: string,
  checkKey: (key: string) => string | undefined,
  value: T,
  { orList = false } = {},
) {
  const key = z.string().superRefine((input, context) => {
    const message =
      input.length > MAX_KEY_LENGTH ? `but a key has at most ${MAX_KEY_LENGTH} characters` : checkKey(input);
    if (message) context.addIssue({ code: "custom", input, message });
  });
  const record = z.record(key, value, {
    error: (issue) => (issue.code === "invalid_type" ? `but must be a map such as ${example}` : undefined),
  });
  if (orList) listable.add(record);
  return z.preprocess((raw) => (Array.isArray(raw) && raw.length === 0 ? {} : fromJson(raw)), record).prefault({});
}
