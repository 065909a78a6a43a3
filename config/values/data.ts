/** Helpers for plain data: maps, lists and JSON text. */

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

/**
 * Yields every value that is not a map or a list, with its path. It does not look inside a value that `isLeaf` accepts.
 */
export function* leaves(
  value: unknown,
  isLeaf?: (one: unknown) => boolean,
  path: Path = [],
): Iterable<[Path, unknown]> {
  const entries = Array.isArray(value) ? [...value.entries()] : isRecord(value) && Object.entries(value);
  if (!entries || isLeaf?.(value)) yield [path, value];
  else for (const [key, inner] of entries) yield* leaves(inner, isLeaf, [...path, key]);
}

/** JSON.parse would lose how a number was typed, so such a number passes through it as text under this key. */
const DIGITS = "\0digits";

/**
 * Parses text that holds a JSON map or list, and returns any other value as it is. Pulumi hands over maps and lists as
 * such text, and people pass it to `config set` too.
 */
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

/** Whether a key has no value, which counts as left out. */
export const isBlank = (value: unknown): boolean => value === null || value === undefined || value === "";

/** A map with an entry for each of `keys`. */
export function eachOf<Key extends string, T>(keys: readonly Key[], make: (key: Key) => T) {
  return Object.fromEntries(keys.map((key) => [key, make(key)])) as Record<Key, T>;
}
