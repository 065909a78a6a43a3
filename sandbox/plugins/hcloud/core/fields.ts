import { LABEL_KEY, LABEL_VALUE } from "../../../hetzner/core/labels";
import type { Props } from "../../protocol/serve";

/** One property of a resource. */
export interface Field {
  type: "string" | "number" | "boolean" | "map" | Fields;
  /** Holds several; in a set their order means nothing. */
  many?: "list" | "set";
  required?: boolean;
  /** Added to the inputs by Check. */
  default?: unknown;
  /** Takes effect like a default, but never shows in the inputs. */
  implied?: unknown;
  /**
   * Left out, it is the API's to choose, and no diff. It is unknown in the preview of a create, also in that of an
   * update if "always", and never if "silently".
   */
  computed?: true | "always" | "silently";
  replaces?: boolean;
  /** Says what is wrong with a string, or with a map's entry. `path` is the field's name in Terraform. */
  check?: (value: string, path: string, key: string) => string | undefined;
  /** What the state holds for this input, if not the input itself. */
  stored?: (value: string) => string;
}

export type Fields = Record<string, Field>;

type Traits = Omit<Field, "type">;
export const text = (traits: Traits = {}): Field => ({ type: "string", ...traits });
export const number = (traits: Traits = {}): Field => ({ type: "number", ...traits });
export const flag = (traits: Traits = {}): Field => ({ type: "boolean", ...traits });
export const block = (fields: Fields, traits: Traits = {}): Field => ({ type: fields, ...traits });

export const required = { required: true } as const;
export const computed = { computed: true } as const;
export const replaces = { replaces: true } as const;
/** Part of what the resource is: it must be given, and cannot change. */
export const identifying = { ...required, ...replaces } as const;

export const oneOf =
  (...allowed: string[]): Field["check"] =>
  (value, path) =>
    allowed.includes(value) ? undefined : `expected ${path} to be one of ["${allowed.join('" "')}"], got ${value}`;

export const aValid =
  (noun: string, ...allowed: string[]): Field["check"] =>
  (value) =>
    allowed.includes(value) ? undefined : `${value} is not a valid ${noun}`;

export const refused = (reason: string): Field => text({ check: (_, path) => `"${path}" ${reason}` });

const NOT_SIMULATED = "is not simulated in the sandbox";
export const notSimulated = refused(NOT_SIMULATED);
/** A switch that the program never turns on. */
export const alwaysOff = flag({
  default: false,
  check: (value, path) => (value === "true" ? `"${path}" ${NOT_SIMULATED}` : undefined),
});

export const labelsField = (prefix = ""): Field => ({
  type: "map",
  check(value, _, key) {
    if (!LABEL_KEY.test(key)) return `${prefix}label key '${key}' is not correctly formatted`;
    return LABEL_VALUE.test(value)
      ? undefined
      : `${prefix}label value '${value}' (key: ${key}) is not correctly formatted`;
  },
});

export const isAbsent = (value: unknown): value is null | undefined => value === undefined || value === null;

export const isProps = (value: unknown): value is Props =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const snakeCase = (key: string) => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

export function mapFields(fields: Fields, map: (field: Field, key: string) => unknown): Props {
  const entries = Object.entries(fields).map(([key, field]) => [key, map(field, key)] as const);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** The check of the resources that take exactly one of several inputs. */
export function exactlyOne(inputs: Props, ...keys: string[]): string | undefined {
  const given = keys.filter((key) => !isAbsent(inputs[key])).length;
  if (given === 1) return undefined;
  const summary = given === 0 ? "Missing Attribute Configuration:" : "Invalid Attribute Combination.";
  return `${summary} Exactly one of these attributes must be configured: [${keys.map(snakeCase).join(",")}]`;
}
