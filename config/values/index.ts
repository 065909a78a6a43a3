/** Schemas for values as people type them: whatever has one meaning is accepted and made canonical. */
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { suggest } from "./problems";

/** What a reader returns to refuse a value for a more exact reason than its usual one. */
export class Refusal {
  constructor(readonly fix: string) {}
}

/** A value without quotes that is not read as it was typed, such as `8.0`, which is 8, or `010`, which is 8 too. */
export class Misread {
  constructor(
    readonly typed: string,
    readonly read: string | number,
  ) {}

  toJSON(): string {
    return this.typed;
  }
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof Misread);
}

export type Path = (string | number)[];

/** A path as messages write it, such as `access.webCidrs[0]`. */
export const dotted = (path: Path): string =>
  path.map((part, i) => (typeof part === "number" ? `[${part}]` : i > 0 ? `.${part}` : part)).join("");

/** Every value that is no map or list, or that `isLeaf`, with its path. */
export function* leaves(
  value: unknown,
  isLeaf?: (one: unknown) => boolean,
  path: Path = [],
): Iterable<[Path, unknown]> {
  const entries = Array.isArray(value) ? [...value.entries()] : isRecord(value) && Object.entries(value);
  if (!entries || isLeaf?.(value)) yield [path, value];
  else for (const [key, inner] of entries) yield* leaves(inner, isLeaf, [...path, key]);
}

/** The key under which a number's own digits pass through JSON.parse. */
const DIGITS = "\0digits";

/** Pulumi hands over maps and lists as JSON text, and people pass such text to `config set` too. */
export function fromJson(value: unknown): unknown {
  if (typeof value !== "string" || !/^\s*[[{]/.test(value)) return value;
  try {
    const parsed: unknown = JSON.parse(value);
    const marked = value.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*/g, (token) =>
      token.startsWith('"') || String(Number(token)) === token ? token : JSON.stringify({ [DIGITS]: token }),
    );
    if (marked === value) return parsed;
    return JSON.parse(marked, (_key, inner: unknown) => {
      const typed = isRecord(inner) && inner[DIGITS];
      return typeof typed === "string" ? new Misread(typed, Number(typed)) : inner;
    });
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

type Reader<T> = (text: string) => T | Refusal | undefined;

const isAccepted = <T>(value: T | Refusal | undefined): value is T =>
  value !== undefined && !(value instanceof Refusal);
const isHuge = (value: unknown): boolean => typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;

/**
 * Refuses if the two readings mean different things. Taking the typed one would not last, since `pulumi config set`
 * writes the other into the file, and it would change a stack that runs with the other.
 */
function readBothWays<T>(misread: Misread, read: Reader<T>): ReturnType<Reader<T>> {
  const [typed, changed] = [read(misread.typed), read(String(misread.read))];
  if (!isAccepted(changed) || isDeepStrictEqual(typed, changed)) return typed;
  // Such as 1_000, which only YAML reads.
  if (!isAccepted(typed)) return typeof changed === "number" ? changed : typed;
  return new Refusal(
    typeof changed === "number"
      ? `but without quotes YAML reads it as ${String(misread.read)}; write the number that you mean, with no leading zero`
      : "but without quotes it is read as a number or a date, which changes it; put it in quotes in the stack file",
  );
}

function readScalar<T>(input: unknown, read: Reader<T>): ReturnType<Reader<T>> {
  if (input instanceof Misread) return readBothWays(input, read);
  if (typeof input !== "string" && typeof input !== "number" && typeof input !== "boolean") return undefined;
  const value = read(String(input).trim());
  if (!isHuge(input) || !isAccepted(value)) return value;
  return new Refusal("but a number so long loses its last digits; type it again, in quotes");
}

/** A string, number or boolean, read from its trimmed text. `read` returns undefined to refuse it with `fix`. */
export function scalar<T>(fix: string, read: Reader<T>, hint?: Omit<Hint, "fix">) {
  // The hint is on the innermost schema, since `refine` and `describe` copy the outer one.
  const anything = z.unknown();
  hints.set(anything, { fix, ...hint });
  return anything.transform((input, context): T => {
    const found = readScalar(input, read);
    const value = isHuge(found) ? new Refusal("which is too large; use a smaller number") : found;
    if (isAccepted<T>(value)) return value;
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

/** A map with fixed keys, in which one of them without a value counts as left out. */
export function section<Shape extends z.ZodRawShape>(shape: Shape) {
  const known = Object.keys(shape).join(" ");
  return z.preprocess(
    (raw) => {
      const value = isBlank(raw) ? {} : fromJson(raw);
      // zod would take it for a map.
      if (value instanceof Misread) return value.typed;
      if (!isRecord(value)) return value;
      // An unknown key stays, to be refused: `{ count:4 }` is one, with no value.
      return Object.fromEntries(Object.entries(value).filter(([k, v]) => !(isBlank(v) && Object.hasOwn(shape, k))));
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

const MAX_KEY_LENGTH = 1000;

/** The maps that may also be typed as a list, for the editors' schema. */
export const listable = new WeakSet<object>();

/** A map with keys of the user's choice. `checkKey` says what is wrong with one. */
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

/** A map with an entry for each of `keys`. */
export function eachOf<Key extends string, T>(keys: readonly Key[], make: (key: Key) => T) {
  return Object.fromEntries(keys.map((key) => [key, make(key)])) as Record<Key, T>;
}
