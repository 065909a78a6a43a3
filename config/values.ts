/** Schemas for values as people type them: whatever has one meaning is accepted and made canonical. */
import { z } from "zod";
import { suggest } from "./problems";

/** What a reader returns to refuse a value for a more exact reason than its usual one. */
export class Refusal {
  constructor(readonly fix: string) {}
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Pulumi hands over maps and lists as JSON text, and people pass such text to `config set` too. */
export function fromJson(value: unknown): unknown {
  if (typeof value !== "string" || !/^\s*[[{]/.test(value)) return value;
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
}

const isBlank = (value: unknown): boolean => value === null || value === undefined || value === "";

/** What the config reference and the editors' schema can say of a scalar. */
export interface Hint {
  /** The refusal, which says what the value must be. */
  fix: string;
  choices?: readonly string[];
  range?: [min: number, max: number];
  isFlag?: boolean;
  /** Writes a default, which is in the program's own unit, as people would type it. */
  show?: (value: number) => string;
}

export const hints = new WeakMap<object, Hint>();

/** A string, number or boolean, read from its trimmed text. `read` returns undefined to refuse it with `fix`. */
export function scalar<T>(fix: string, read: (text: string) => T | Refusal | undefined, hint?: Omit<Hint, "fix">) {
  // The hint is on the innermost schema, since `refine` and `describe` copy the outer one.
  const anything = z.unknown();
  hints.set(anything, { fix, ...hint });
  return anything.transform((input, context): T => {
    const isScalar = typeof input === "string" || typeof input === "number" || typeof input === "boolean";
    const value = isScalar ? read(String(input).trim()) : undefined;
    if (value !== undefined && !(value instanceof Refusal)) return value;
    context.addIssue({ code: "custom", input, message: value instanceof Refusal ? value.fix : fix });
    return z.NEVER;
  });
}

export function matching(pattern: RegExp, fix: string) {
  return scalar(fix, (text) => (pattern.test(text) ? text : undefined));
}

/** Like `matching`, for names in which case means nothing. */
export function word(pattern: RegExp, fix: string) {
  return scalar(fix, (text) => (pattern.test(text.toLowerCase()) ? text.toLowerCase() : undefined));
}

export function oneOf<const T extends string>(what: string, choices: readonly T[]) {
  return scalar(
    `but must be one of ${choices.join(", ")}`,
    (text) =>
      choices.find((choice) => choice.toLowerCase() === text.toLowerCase()) ??
      new Refusal(`which is not ${what}; ${suggest(text, choices)}`),
    { choices },
  );
}

export function readInteger(text: string): number | undefined {
  return /^\+?\d+(\.0)?$/.test(text) ? Number(text) : undefined;
}

export function integer(min: number, max: number) {
  return scalar(
    `but must be a whole number from ${min} to ${max}`,
    (text) => {
      const value = readInteger(text);
      return value !== undefined && value >= min && value <= max ? value : undefined;
    },
    { range: [min, max] },
  );
}

export const flag = scalar(
  "but must be true or false",
  (text) => {
    if (/^(true|yes|on|1)$/i.test(text)) return true;
    return /^(false|no|off|0)$/i.test(text) ? false : undefined;
  },
  { isFlag: true },
);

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

/** A map with fixed keys, in which a key without a value counts as left out. */
export function section<Shape extends z.ZodRawShape>(shape: Shape) {
  const known = Object.keys(shape).join(" ");
  return z.preprocess(
    (raw) => {
      const value = isBlank(raw) ? {} : fromJson(raw);
      return isRecord(value) ? Object.fromEntries(Object.entries(value).filter(([, v]) => !isBlank(v))) : value;
    },
    z.strictObject(shape, {
      // parse.ts turns the known keys into one suggestion for each unknown one.
      error: (issue) =>
        issue.code === "unrecognized_keys" ? known : `but must be a map with the keys ${known.replaceAll(" ", ", ")}`,
    }),
  );
}

/** A section that may be left out whole. */
export function defaulted<Shape extends z.ZodRawShape>(shape: Shape) {
  return section(shape).prefault({});
}

/** A map with keys of the user's choice. `checkKey` says what is wrong with one. */
export function dictionary<T extends z.ZodType>(
  example: string,
  checkKey: (key: string) => string | undefined,
  value: T,
) {
  const key = z.string().superRefine((input, context) => {
    const message = checkKey(input);
    if (message) context.addIssue({ code: "custom", input, message });
  });
  const record = z.record(key, value, {
    error: (issue) => (issue.code === "invalid_type" ? `but must be a map such as ${example}` : undefined),
  });
  return z.preprocess((raw) => (Array.isArray(raw) && raw.length === 0 ? {} : fromJson(raw)), record).prefault({});
}

/** A map with an entry for each of `keys`. */
export function eachOf<Key extends string, T>(keys: readonly Key[], make: (key: Key) => T) {
  return Object.fromEntries(keys.map((key) => [key, make(key)])) as Record<Key, T>;
}
