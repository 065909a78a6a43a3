/** Schemas for single values as people type them: whatever has one meaning is accepted and made canonical. */
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { Misread } from "./data";
import { suggest } from "./problems";

/** A reader returns this to refuse a value for a more exact reason than its usual one. */
export class Refusal {
  constructor(readonly fix: string) {}
}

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
 * Reads a value both as it was typed and as YAML changed it, and refuses it if the two mean different things. Taking
 * the typed one would not last, since `pulumi config set` writes the changed one into the file. It would also alter a
 * stack that already runs with the changed one.
 */
function readBothWays<T>(misread: Misread, read: Reader<T>): ReturnType<Reader<T>> {
  const [typed, changed] = [read(misread.typed), read(String(misread.read))];
  if (!isAccepted(changed) || isDeepStrictEqual(typed, changed)) return typed;
  // Only YAML can read some numbers, such as 1_000.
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

/** Like `matching`, but for names in which case does not matter. It returns them in lower case. */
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
