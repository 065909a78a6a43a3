/** How large config may be. A real stack's is far smaller; past these, checking it would take long. */
import { fromJson, isRecord } from ".";

export const MAX_FILE_KIB = 256;
export const MAX_DEPTH = 32;
export const MAX_VALUES = 10_000;

export const TOO_DEEP = `maps and lists are nested more than ${MAX_DEPTH} deep`;
export const TOO_MANY = `there are more than ${MAX_VALUES.toLocaleString("en")} values`;

/** Which limit a value is past, if any. JSON text counts as what it holds. */
export function excessOf(value: unknown): string | undefined {
  let count = 0;
  let level = [value];
  for (let depth = 0; level.length > 0; depth++) {
    count += level.length;
    if (count > MAX_VALUES) return TOO_MANY;
    if (depth > MAX_DEPTH) return TOO_DEEP;
    level = level
      .map(fromJson)
      .flatMap((one) => (Array.isArray(one) || isRecord(one) ? Object.values<unknown>(one) : []));
  }
  return undefined;
}
