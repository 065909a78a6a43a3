/** Changes one value in YAML text, and no byte outside it. Printing a parsed document anew would reformat it. */
import { isDeepStrictEqual } from "node:util";
import { Document, isCollection, isMap, isNode, isPair, isScalar, parseDocument, visit } from "yaml";
import type { Pair, YAMLMap } from "yaml";
import { fromJson, isRecord } from "../../config/values";

const startOf = (item: unknown): number =>
  isPair(item) ? startOf(item.key) : isNode(item) ? (item.range?.[0] ?? 0) : 0;

/** Where a node's own text ends. The parser's ranges take in comments that belong to what follows. */
function endOf(text: string, item: unknown): number {
  if (isPair(item)) return endOf(text, item.value ?? item.key);
  if (isCollection(item) && !item.flow) return endOf(text, item.items.at(-1));
  return text.slice(0, isNode(item) ? item.range?.[1] : 0).trimEnd().length;
}

const lineStart = (text: string, at: number): number => text.slice(0, at).lastIndexOf("\n") + 1;
const lineEnd = (text: string, at: number): number => at + text.slice(at).search(/\r?\n|$/);
const newlineOf = (text: string): string => /\r?\n/.exec(text)?.[0] ?? "\n";
const cut = (text: string, from: number, to: number, piece = ""): string =>
  text.slice(0, from) + piece + text.slice(to);

/** `data` with `value` at `path`. `undefined` removes the key, and the maps that this leaves empty. */
function withValue(data: unknown, [key, ...rest]: string[], value: unknown): unknown {
  if (key === undefined) return value;
  const parsed = fromJson(data);
  const map = isRecord(parsed) ? parsed : {};
  const entries = Object.entries({ ...map, [key]: withValue(map[key], rest, value) });
  const kept = entries.filter(([, inner]) => inner !== undefined);
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

const valueAt = (data: unknown, path: string[]): unknown =>
  path.reduce((inner, key) => {
    const map = fromJson(inner);
    return isRecord(map) ? map[key] : undefined;
  }, data);

/** `key: value`, in the style and at the depth of the pairs of `map`. */
function printPair(text: string, map: YAMLMap | undefined, key: string, value: unknown): string {
  if (map?.flow) return `${JSON.stringify(key)}: ${JSON.stringify(value)}`;
  const document = new Document({ [key]: value }, { compat: "yaml-1.1", aliasDuplicateObjects: false });
  visit(document, { Seq: (_key, list) => void (list.flow = true) });
  const lines = document.toString({ lineWidth: 0, flowCollectionPadding: false }).trimEnd().split("\n");
  return lines.join(newlineOf(text) + indentOf(text, map));
}

function indentOf(text: string, map: YAMLMap | undefined): string {
  const start = startOf(map?.items[0]);
  return " ".repeat(start - lineStart(text, start));
}

function append(text: string, map: YAMLMap | undefined, key: string, value: unknown): string {
  const pair = printPair(text, map, key, value);
  const newline = newlineOf(text);
  if (!map) return `${text}${/(^|\n)$/.test(text) ? "" : newline}${pair}${newline}`;
  const last = map.items.at(-1);
  if (!last) return cut(text, startOf(map) + 1, startOf(map) + 1, pair);
  const end = map.flow ? endOf(text, last) : lineEnd(text, endOf(text, last));
  return cut(text, end, end, (map.flow ? ", " : newline + indentOf(text, map)) + pair);
}

function remove(text: string, map: YAMLMap, pair: Pair): string {
  const [start, end] = [startOf(pair), endOf(text, pair)];
  if (map.flow) return cut(text, start, end + (/^\s*,[ \t]*/.exec(text.slice(end))?.[0].length ?? 0));
  const next = text.indexOf("\n", end) + 1;
  return cut(text, lineStart(text, start), next || text.length);
}

function replace(text: string, map: YAMLMap, pair: Pair, key: string, value: unknown): string {
  const old = pair.value;
  const end = endOf(text, pair);
  if (!isScalar(old) || old.value === null || typeof value !== "string") {
    return cut(text, startOf(pair), end, printPair(text, map, key, value));
  }
  const quoting = old.type?.startsWith("QUOTE") ? old.type : "PLAIN";
  const scalar = new Document(value).toString({ lineWidth: 0, defaultStringType: quoting });
  return cut(text, startOf(old), end, scalar.trimEnd());
}

/** Descends as far as the text has maps of its own, and writes there what `wanted` holds. */
function write(text: string, map: YAMLMap | undefined, [key = "", ...rest]: string[], wanted: unknown): string {
  const value = valueAt(wanted, [key]);
  const pair = map?.items.find((item) => isScalar(item.key) && item.key.value === key);
  if (!map || !pair) return value === undefined ? text : append(text, map, key, value);
  if (value === undefined) return remove(text, map, pair);
  if (rest.length > 0 && isMap(pair.value)) return write(text, pair.value, rest, value);
  return replace(text, map, pair, key, value);
}

/** Sets the value at `path`, or with `undefined` removes it. Throws if anything else would change its meaning. */
export function splice(text: string, path: string[], value: unknown): string {
  const document = parseDocument(text, { merge: true });
  const data: unknown = document.toJS();
  if (isDeepStrictEqual(valueAt(data, path), value)) return text;
  const wanted = withValue(data, path, value);
  const result = write(text, isMap(document.contents) ? document.contents : undefined, path, wanted);
  if (means(result, wanted)) return result;
  throw new Error(
    `${path.slice(1).join(".")} cannot be changed by itself in this file; write it out as plain YAML, ` +
      "without anchors or merge keys. Nothing was changed.",
  );
}

function means(text: string, wanted: unknown): boolean {
  const document = parseDocument(text, { merge: true });
  try {
    return document.errors.length === 0 && isDeepStrictEqual(document.toJS() ?? undefined, wanted);
  } catch {
    // An alias has lost its anchor.
    return false;
  }
}
