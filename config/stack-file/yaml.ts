/** YAML as Pulumi reads it. A message gives the line and never quotes it, since it may hold a secret. */
import {
  isAlias,
  isMap,
  isScalar,
  isSeq,
  Lexer,
  parseAllDocuments,
  Scalar,
  type Alias,
  type ErrorCode,
  type ParsedNode,
  type YAMLMap,
} from "yaml";
import { isRecord, Misread } from "../values";
import { MAX_DEPTH, MAX_VALUES, TOO_DEEP, TOO_MANY } from "../values/limits";
import { NOT_FINITE, plainValue } from "./scalars";
import { lineAt, StackFileError, Unreadable } from "./text";

const QUOTE = "put the value in quotes";
const INDENT = "check the indentation, and that a space follows each key's colon";

/** Our own words for syntax errors. The parser's messages quote the text, which may hold a secret. */
const SYNTAX: Partial<Record<ErrorCode, string>> = {
  BAD_DQ_ESCAPE: "a backslash in double quotes begins an escape; use single quotes",
  BAD_INDENT: "the indentation is uneven, or a bracket is not closed",
  BAD_SCALAR_START: `a value begins with a character that YAML reserves; ${QUOTE}`,
  BLOCK_AS_IMPLICIT_KEY: `a key follows a value; check the indentation, or ${QUOTE} if it holds a colon`,
  MISSING_CHAR: "a quote, bracket, comma, colon or space is missing",
  MULTILINE_IMPLICIT_KEY: `a key runs over several lines; ${INDENT}`,
  TAB_AS_INDENT: "a tab indents the line; use spaces",
};

/**
 * The control characters that Pulumi rejects, and three at which it ends a line although no editor shows a line end.
 */
const CONTROL = /[^\P{Cc}\t\n]|[\u2028\u2029\ufffe\uffff]/u;
const STANDARD_TAG = /^tag:yaml\.org,2002:(str|int|float|bool|null|timestamp|map|seq|merge)$/;

interface Decoded {
  value: unknown;
  size: number;
  height: number;
}

export interface TopKey {
  line: number;
  /** Whether an alias elsewhere refers to something under it. */
  isUsed: boolean;
}

class Reader {
  readonly topKeys = new Map<string, TopKey>();
  /** An anchor's value is absent until its node has been read. */
  private readonly anchors = new Map<string, { decoded?: Decoded; under: TopKey | undefined }>();
  private top: TopKey | undefined;
  private values = 0;

  constructor(
    private readonly file: string,
    private readonly text: string,
  ) {}

  invalid(offset: number, reason: string): Error {
    return new Unreadable(`${this.file} is not valid YAML at line ${lineAt(this.text, offset)}: ${reason}.`);
  }

  /** The error for a slip that Pulumi would let pass. */
  refusal(offset: number, reason: string): Error {
    return new StackFileError(`${this.file}, line ${lineAt(this.text, offset)}: ${reason}.`);
  }

  pastLimit(offset: number, excess: string): Error {
    return this.refusal(offset, `${excess}, which is the limit for a stack file; make it smaller`);
  }

  read(node: ParsedNode | null, depth = 0, inFlow = false): Decoded {
    if (!node) return { value: null, size: 1, height: 0 };
    const [offset] = node.range;
    if (depth > MAX_DEPTH) throw this.pastLimit(offset, TOO_DEEP);
    if (isAlias(node)) return this.alias(node, depth);
    if (node.tag && !STANDARD_TAG.test(node.tag)) {
      throw this.refusal(offset, `YAML takes a word that begins with ! for a tag, and drops it; ${QUOTE}`);
    }
    const anchor = { decoded: undefined as Decoded | undefined, under: this.top };
    if (node.anchor) this.anchors.set(node.anchor, anchor);
    const before = this.values++;
    if (this.values > MAX_VALUES) throw this.pastLimit(offset, TOO_MANY);
    let height = 0;
    const child = (inner: ParsedNode | null): unknown => {
      const decoded = this.read(inner, depth + 1, !isScalar(node) && node.flow === true);
      height = Math.max(height, decoded.height + 1);
      return decoded.value;
    };
    const value = isMap(node)
      ? this.map(node, depth, child)
      : isSeq(node)
        ? node.items.map(child)
        : this.scalar(node, inFlow);
    return (anchor.decoded = { value, size: this.values - before, height });
  }

  private alias({ source, range: [offset] }: Alias.Parsed, depth: number): Decoded {
    const anchor = this.anchors.get(source);
    if (!anchor) throw this.invalid(offset, `a value that begins with * is an alias, and has no anchor; ${QUOTE}`);
    if (!anchor.decoded) throw this.invalid(offset, "an alias refers to a map or list that holds it; write it out");
    if (anchor.under && anchor.under !== this.top) anchor.under.isUsed = true;
    this.values += anchor.decoded.size;
    if (this.values > MAX_VALUES) throw this.pastLimit(offset, `with aliases written out ${TOO_MANY}`);
    if (depth + anchor.decoded.height > MAX_DEPTH) throw this.pastLimit(offset, TOO_DEEP);
    return anchor.decoded;
  }

  private scalar({ source, type, tag, anchor, range: [offset] }: Scalar.Parsed, inFlow: boolean): unknown {
    if (type === Scalar.PLAIN && inFlow && /^:|\?/.test(source)) {
      throw this.invalid(offset, `within brackets, Pulumi takes no ? in a value and no : at its start; ${QUOTE}`);
    }
    if (tag ? tag.endsWith(":str") : type !== Scalar.PLAIN) return source;
    if (anchor && source === "") {
      throw this.refusal(offset, `YAML takes a word that begins with & for an anchor, and drops it; ${QUOTE}`);
    }
    if (NOT_FINITE.test(source)) throw this.invalid(offset, `Pulumi takes no infinite number; ${QUOTE}`);
    return plainValue(source);
  }

  private map(node: YAMLMap.Parsed, depth: number, child: (inner: ParsedNode | null) => unknown): unknown {
    const own = new Map<string, unknown>();
    let merged: unknown[] = [];
    for (const { key, value } of node.items) {
      const name = this.key(key, node.flow === true);
      const [offset] = key.range;
      if (own.has(name)) throw this.invalid(offset, "a key is in its map twice; keep one");
      if (node.flow && !value && this.text[offset - 1] === "," && !name.includes(":")) {
        throw this.refusal(offset, `within braces a comma ends a value, and the rest is dropped; ${QUOTE}`);
      }
      if (depth === 0) this.topKeys.set(name, (this.top = { line: lineAt(this.text, offset), isUsed: false }));
      own.set(name, child(value));
      if (name !== "<<" || !isScalar(key) || key.type !== Scalar.PLAIN) continue;
      merged = [own.get(name)].flat();
      if (!merged.every(isRecord)) throw this.invalid(offset, "<< merges only maps; give it an alias of one");
    }
    if (merged.length > 0) own.delete("<<");
    // A map's own keys win over merged ones. Among the merged maps, the first wins.
    for (const [name, value] of merged.filter(isRecord).flatMap((other) => Object.entries(other))) {
      if (!own.has(name)) own.set(name, value);
    }
    return Object.fromEntries(own);
  }

  private key(node: ParsedNode, inFlow: boolean): string {
    const { value } = this.read(node, 0, inFlow);
    this.values--;
    const [offset, end] = node.range;
    if (isScalar(node) && node.type === Scalar.PLAIN && /^:[[{]/.test(this.text.slice(end, end + 2))) {
      throw this.invalid(offset, "there is no space after a key's colon; add one");
    }
    if (typeof value === "string" || typeof value === "number" || typeof value === "boolean") return String(value);
    if (value instanceof Misread || value === null) {
      throw this.refusal(
        offset,
        "YAML reads a key as a number, a date or nothing, and so changes it; put it in quotes",
      );
    }
    throw this.invalid(offset, `a map or list stands where a key belongs; ${QUOTE} if it begins with a brace`);
  }
}

/** Parsing is slow for text that is all brackets or commas, so the limits are first checked against its tokens. */
function checkTokens(reader: Reader, text: string): void {
  let [offset, depth, marks] = [0, 0, 0];
  for (const token of new Lexer().lex(text)) {
    if (token === "[" || token === "{") depth++;
    if (token === "]" || token === "}") depth--;
    if (depth > MAX_DEPTH) throw reader.pastLimit(offset, TOO_DEEP);
    // No value needs more than five other tokens: its key, a colon, two brackets and a comma.
    if (/^[^\s#\p{Cc}]/u.test(token) && ++marks > 5 * MAX_VALUES) throw reader.pastLimit(offset, TOO_MANY);
    if (!/^[^\P{Cc}\t\n]$/u.test(token)) offset += token.length;
  }
}

/** The file's one document, and where the keys at its top are. */
export function readYaml(file: string, text: string): { value: unknown; topKeys: Map<string, TopKey> } {
  const reader = new Reader(file, text);
  const control = CONTROL.exec(text);
  if (control) {
    const code = control[0].charCodeAt(0).toString(16).toUpperCase().padStart(4, "0");
    throw reader.invalid(control.index, `it holds the invisible character U+${code}; remove it`);
  }
  const fence = text.search(/^```/m);
  if (fence >= 0) throw reader.invalid(fence, "it holds a Markdown code fence; remove those lines");
  checkTokens(reader, text);
  const [first, ...others] = parseAllDocuments(text, { schema: "failsafe", uniqueKeys: false, prettyErrors: false });
  const [error] = first?.errors ?? [];
  if (error?.code === "RESOURCE_EXHAUSTION") throw reader.pastLimit(error.pos[0], TOO_DEEP);
  if (error) throw reader.invalid(error.pos[0], SYNTAX[error.code] ?? `${INDENT}, or ${QUOTE}`);
  const second = others.find(({ contents }) => contents && !(isScalar(contents) && contents.source === ""));
  if (second) throw reader.refusal(second.range[0], "a second document begins, which Pulumi ignores; join the two");
  return { value: reader.read(first?.contents ?? null).value, topKeys: reader.topKeys };
}
