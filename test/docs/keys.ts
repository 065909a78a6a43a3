/** Config keys that a page names and the schema does not have. */
import { parseAllDocuments } from "yaml";
import { isRecord } from "../../config/values";
import { below, stackKeys, type Key } from "../../tools/packaging/reference/keys";
import type { Code } from "./page";

const SECTIONS = stackKeys();
const STACK: Key = {
  shape: { kind: "section", keys: SECTIONS },
  description: undefined,
  default: undefined,
  required: true,
};
const PATHS = below("", STACK).map(([dotted]) => dotted.replaceAll("[]", ""));

/** They begin as a config key does, but are fields of the recovery kit, or of the objects that code is given. */
const NOT_CONFIG = /^(secrets\.volume-key|k3s\.serverToken|cluster\.(options|steps|writeVolume))$/;
const FILE_OR_HOST = /\.(ts|c?js|jsonl?|ya?ml|md|sh|py|txt|env|age|io|com|org)$/;

function has({ shape }: Key, steps: string[]): boolean {
  const [step, ...rest] = steps;
  if (step === undefined || step === "*") return true;
  if (shape.kind === "scalar") return false;
  if (shape.kind === "either") return shape.options.some((option) => has(option, steps));
  if (shape.kind === "section")
    return Object.entries(shape.keys).some(([name, key]) => name === step && has(key, rest));
  // One value may stand where a list goes.
  return has(shape.item, shape.kind === "dictionary" || /^\d+$/.test(step) ? rest : steps);
}

/** Takes Pulumi's spelling too: `access.webCidrs[0]`, `registries["docker.io"].username`. */
const isKey = (dotted: string): boolean => has(STACK, dotted.match(/"[^"]*"|<[^>]*>(-<[^>]*>)?|[^.[\]]+/g) ?? []);

function pathsIn(value: unknown, steps: string[]): string[][] {
  const entries = typeof value === "object" && value !== null ? Object.entries(value) : [];
  return entries.length > 0 ? entries.flatMap(([step, inner]) => pathsIn(inner, [...steps, step])) : [steps];
}

/** A project of another name may have keys of its own beside ours. */
function inYaml(text: string): string[] {
  return parseAllDocuments(text).flatMap((document) => {
    if (document.errors.length > 0) return document.errors.map(({ message }) => message);
    const top: unknown = document.toJS();
    const config = isRecord(top) && isRecord(top.config) ? top.config : top;
    return Object.entries(isRecord(config) ? config : {}).flatMap(([key, value]) => {
      const [namespace, name] = key.split(":");
      if (name === undefined || (namespace !== "clawfleet" && !(name in SECTIONS))) return [];
      return pathsIn(value, [name]).flatMap((steps) => (has(STACK, steps) ? [] : steps.join(".")));
    });
  });
}

function inCommands(text: string): string[] {
  return [...text.matchAll(/pulumi config (?:set|rm|get) ([^\n#]*)/g)].flatMap(([, rest = ""]) => {
    const words = rest.replace(/(?<!\S)(--stack|-s) \S+/, "").split(/\s+/);
    const key = words.find((word) => /^[^-]/.test(word))?.replace(/^'?(clawfleet:)?|'$/g, "");
    // A placeholder, or a provider's key.
    if (key === undefined || /^[A-Z]+$|:/.test(key)) return [];
    if (!isKey(key)) return key;
    return /[.[]/.test(key) && !words.includes("--path") ? `${key} without --path` : [];
  });
}

/** @param isInSource whether the code has this name, as it does its outputs, arguments and fields */
function inSentence(text: string, isInSource: (name: string) => boolean): string[] {
  const [, ours, name] = /^(clawfleet:)?([a-z][\w-]*(?:\.[\w<>*-]+|\[\d*])*)(?:: .*)?$/.exec(text) ?? [];
  if (name === undefined || isKey(name) || NOT_CONFIG.test(name) || FILE_OR_HOST.test(name)) return [];
  const [first = "", ...rest] = name.split(".");
  if (ours || (first in SECTIONS && rest.length > 0)) return [name];
  const looksLikeKey = /^[a-z]+[A-Z]|\.[a-z]/.test(name);
  return looksLikeKey && !PATHS.some((dotted) => dotted.endsWith(`.${name}`)) && !isInSource(name) ? [name] : [];
}

export function unknownKeys({ language, text }: Code, isInSource: (name: string) => boolean): string[] {
  if (language === "yaml") return inYaml(text);
  return [...inCommands(text), ...(language === "inline" ? inSentence(text, isInSource) : [])];
}
