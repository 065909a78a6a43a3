/**
 * stack.schema.json, for editors. It knows the keys and their shapes, and must accept all that the program does;
 * the form of a value, and the rules across keys, are left to `render`.
 */
import type { Hint } from "../../../config/values";
import { isTelling, type Key, type Shape } from "./keys";

type Json = Record<string, unknown>;

const ref = (name: string): Json => ({ $ref: `#/definitions/${name}` });
const text = (pattern: string): Json => ({ type: "string", pattern });

/** A pattern for these words in any case, since JSON Schema has no flags. */
function anyCase(words: readonly string[]): Json {
  const escaped = words.join("|").replace(/[.*+?^$()[\]{}\\]/g, "\\$&");
  return text(`^\\s*(${escaped.replace(/[a-z]/gi, (c) => `[${c.toLowerCase()}${c.toUpperCase()}]`)})\\s*$`);
}

const SHARED = {
  // What may stand for any value: an encrypted one, none, or the JSON text that `pulumi config set` stores.
  opaque: {
    anyOf: [
      { type: "object", properties: { secure: { type: "string" } }, required: ["secure"], additionalProperties: false },
      { type: "null" },
      text("^(\\s*[\\[{]|$)"),
    ],
  },
  scalar: { anyOf: [{ type: "string" }, { type: "number" }, { type: "boolean" }] },
  digits: text("^\\s*\\+?\\d+(\\.0)?\\s*$"),
  flag: { anyOf: [{ type: "boolean" }, { enum: [0, 1] }, anyCase("true false yes no on off 1 0".split(" "))] },
};

function scalarForms({ choices, range, isFlag }: Hint): Json[] {
  if (choices) return [{ enum: choices }, anyCase(choices)];
  if (range) return [{ type: "integer", minimum: range[0], maximum: range[1] }, ref("digits")];
  return [ref(isFlag ? "flag" : "scalar")];
}

function forms(shape: Shape): Json[] {
  switch (shape.kind) {
    case "scalar":
      return scalarForms(shape);
    case "either":
      return shape.options.map(schemaOf);
    case "section": {
      const keys = Object.entries(shape.keys);
      const required = keys.filter(([, key]) => key.required).map(([name]) => name);
      const properties = Object.fromEntries(keys.map(([name, key]) => [name, schemaOf(key)]));
      return [{ type: "object", properties, ...(required.length > 0 && { required }), additionalProperties: false }];
    }
    case "dictionary":
      return [
        { type: "object", additionalProperties: schemaOf(shape.item) },
        ...(shape.orList ? [{ type: "array" }, text("=")] : [{ type: "array", maxItems: 0 }]),
      ];
    case "list": {
      const item = shape.item.shape;
      // One string may hold several entries, and an entry that is read as text, such as a taint, may be given as a map.
      const loose = item.kind === "scalar" && !(item.choices ?? item.range) ? [{ type: "object" }] : [];
      const entry = { anyOf: [...forms(item), ...loose, item.kind === "scalar" ? text("[\\s,]") : ref("scalar")] };
      return [{ type: "array", items: { anyOf: [...entry.anyOf, ref("opaque")] } }, entry];
    }
  }
}

function schemaOf({ shape, description, default: value }: Key): Json {
  return { description, ...(isTelling(value) && { default: value }), anyOf: [...forms(shape), ref("opaque")] };
}

export function jsonSchema(keys: Record<string, Key>): Json {
  const names = Object.keys(keys);
  const each = (spell: (name: string) => string) =>
    Object.fromEntries(names.map((name) => [spell(name), ref(`key-${name}`)]));
  const config = {
    type: "object",
    properties: {
      "hcloud:token": { description: "A Read & Write API token of the Hetzner Cloud project; set it with `--secret`." },
      ...each((name) => `clawfleet:${name}`),
      ...each((name) => name),
    },
    // Another namespace may be the project's own or a provider's, so only the keys that we know are judged there.
    patternProperties: {
      ...each((name) => `^(?!clawfleet:|pulumi:)[^:]+:${name}$`),
      "^(?!clawfleet:|hcloud:token$)[^:]+:": {},
    },
    additionalProperties: false,
  };
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    $comment: "Generated from config/ by `npm run reference`.",
    title: "A clawfleet stack file",
    type: "object",
    properties: {
      config: { anyOf: [config, { type: "null" }] },
      encryptionsalt: { type: "string" },
      encryptedkey: { type: "string" },
      secretsprovider: { type: "string" },
      environment: {},
    },
    additionalProperties: false,
    definitions: {
      ...SHARED,
      ...Object.fromEntries(Object.entries(keys).map(([name, key]) => [`key-${name}`, schemaOf(key)])),
    },
  };
}
