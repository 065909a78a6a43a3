/** The config schema as a plain tree, which the page and the JSON Schema are both made from. */
import { z } from "zod";
import { SECTIONS } from "../../../config/schema";
import { hints, listable, type Hint } from "../../../config/values";

export type Shape =
  | ({ kind: "scalar" } & Hint)
  | { kind: "section"; keys: Record<string, Key> }
  | { kind: "list" | "dictionary"; item: Key; orList?: boolean }
  | { kind: "either"; options: Key[] };

export interface Key {
  shape: Shape;
  description: string | undefined;
  /** The default, as people would type it. */
  default: unknown;
  required: boolean;
}

type Schema = z.core.$ZodType;

/** The schema that this one wraps. Of a pipe it is the end that judges the value, and not the one that converts it. */
function inner(schema: Schema): Schema | undefined {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if (def.type === "pipe") return def.in._zod.def.type === "transform" ? def.out : def.in;
  return "innerType" in def ? def.innerType : undefined;
}

function shapeOf(schema: Schema): Shape {
  const hint = hints.get(schema);
  if (hint) return { kind: "scalar", ...hint };
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if (def.type === "object") return { kind: "section", keys: keysOf(def.shape) };
  if (def.type === "array") return { kind: "list", item: keyOf(def.element) };
  if (def.type === "record") return { kind: "dictionary", item: keyOf(def.valueType), orList: listable.has(schema) };
  if (def.type === "union") return { kind: "either", options: def.options.map(keyOf) };
  if (def.type === "undefined") return { kind: "scalar", fix: "but must be left out" };
  throw new Error(`The reference cannot describe z.${def.type}(); build the key from config/values.ts.`);
}

function keyOf(schema: Schema): Key {
  const wrapped = inner(schema);
  const key = wrapped
    ? keyOf(wrapped)
    : { shape: shapeOf(schema), description: undefined, default: undefined, required: true };
  const { def } = (schema as z.core.$ZodTypes)._zod;
  const show = key.shape.kind === "scalar" && def.type === "default" ? key.shape.show : undefined;
  const value: unknown = def.type === "default" || def.type === "prefault" ? def.defaultValue : undefined;
  return {
    shape: key.shape,
    description: z.globalRegistry.get(schema)?.description ?? key.description,
    default: (typeof value === "number" ? show?.(value) : undefined) ?? value ?? key.default,
    required: !z.safeParse(schema, undefined).success,
  };
}

export const keysOf = (shape: Readonly<Record<string, Schema>>): Record<string, Key> =>
  Object.fromEntries(Object.entries(shape).map(([name, schema]) => [name, keyOf(schema)]));

/** The name is optional because the program fills it in before it parses. */
export const stackKeys = (): Record<string, Key> => keysOf({ ...SECTIONS, name: SECTIONS.name.optional() });

/** Every named key below this one, by dotted path. */
export function below(path: string, { shape }: Key): [string, Key][] {
  if (shape.kind === "scalar") return [];
  if (shape.kind === "either") return shape.options.flatMap((option) => below(path, option));
  if (shape.kind !== "section") return below(shape.kind === "list" ? `${path}[]` : `${path}.<name>`, shape.item);
  return Object.entries(shape.keys).flatMap(([name, key]): [string, Key][] => [
    [`${path}.${name}`, key],
    ...below(`${path}.${name}`, key),
  ]);
}

export function undescribed(keys: Record<string, Key>): string[] {
  return Object.entries(keys)
    .flatMap(([name, key]): [string, Key][] => [[name, key], ...below(name, key)])
    .flatMap(([path, { description }]) => (description ? [] : path));
}

/** Whether a default says more than that the key is empty. */
export const isTelling = (value: unknown): boolean =>
  typeof value === "object" && value !== null ? Object.keys(value).length > 0 : value !== undefined && value !== "";
