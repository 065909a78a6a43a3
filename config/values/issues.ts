/** Turns zod's issues into problems that name the key, the value and the fix, and that show no secret. */
import type { z } from "zod";
import { dotted, isRecord, type Path } from ".";
import { HIDDEN, suggest, type Problem } from "./problems";

/** Sections in which text that is out of its place may be a secret, or a part of one. */
const HOLDS_SECRETS = /^(app|backups|cluster|csi|monitoring|objectStorage|registries|restore|secrets|tls)$/;
/** Text that names a secret and goes on, as in a connection string or in two lines that YAML has joined. */
const NAMES_SECRET = /(secret|password|passphrase|token|(access|private)_?key)[\w-]*\W{0,2}[=:]/i;

const short = (name: string): string => (name.length > 80 ? `${name.slice(0, 77)}...` : name);
const keyOf = (path: Path): string => dotted(path.map((part) => (typeof part === "string" ? short(part) : part)));

/** YAML reads `{ count:4 }` as the key "count:4", with no value. */
export function missingSpace(path: Path, name: string): Problem {
  const fix = `but the space after its colon is missing, so YAML reads key and value as one word; write ${short(name)}: VALUE`;
  return { key: keyOf([...path, name]), value: HIDDEN, fix };
}

/** The key that text such as `count:4` begins with. */
const keyBefore = (text: string): string | undefined => /^([a-z][\w./-]*):(?![ /:])/i.exec(text)?.[1];

export function unknownKey(path: Path, name: string, value: unknown, known: string[]): Problem {
  const before = keyBefore(name);
  if (before && known.includes(before)) return missingSpace(path, before);
  if (value === null && path.length > 0 && (!/^[a-z-]+$/i.test(name) || HOLDS_SECRETS.test(String(path[0])))) {
    const word = HOLDS_SECRETS.test(String(path[0])) ? "a word" : short(name);
    const fix =
      `but holds ${word}, which is none of its keys and has no value; put a space after a key's colon, ` +
      "a list in brackets, and text with a comma in quotes";
    return { key: keyOf(path), value: HIDDEN, fix };
  }
  // Text under a mistyped key may be a secret, and nothing here could tell. In some sections a number may be one too.
  const isPlain = typeof value === "boolean" || (typeof value === "number" && Math.abs(value) < 1000);
  const word = short(name.replace(/([=:]).+/s, "$1..."));
  const fix = `but there is no such key; ${suggest(word, known)}`;
  const ifOwn = `If it is for your own code, declare it under \`config:\` in Pulumi.yaml, as \`${word}: { type: string }\`.`;
  return {
    key: keyOf([...path, word]),
    value: isPlain ? value : HIDDEN,
    fix: path.length > 0 ? fix : `${fix.replace(/\w$/, "$&.")} ${ifOwn}`,
  };
}

/** The problem with a key that the user chose. What follows a colon or an equals sign in it may be a secret value. */
function invalidKey(path: Path, fix: string): Problem {
  const [parent, name] = [path.slice(0, -1), String(path.at(-1))];
  const before = keyBefore(name);
  // A registry's port follows a colon, and a rewrite may hold anything.
  if (before && path[0] !== "registries") return missingSpace(parent, before);
  const mayHoldSecret = HOLDS_SECRETS.test(String(path[0])) && parent.at(-1) !== "rewrite";
  const word = mayHoldSecret ? name.replace(/.*@/s, "...@").replace(/=.+/s, "=...") : name;
  return { key: keyOf([...parent, word]), value: word, fix };
}

function invalidValue(path: Path, { code, input, message }: z.core.$ZodIssue): Problem {
  const isText = typeof input === "string";
  const before = code === "invalid_type" && isText && !input.includes("@") ? keyBefore(input) : undefined;
  const mayBeSecret = HOLDS_SECRETS.test(String(path[0]));
  if (before && (!mayBeSecret || message.split(/,? /).includes(before))) return missingSpace(path, before);
  const isMisshapen = code === "invalid_type" || isRecord(input) || (code === "custom" && Array.isArray(input));
  // This hides more than `describeProblem` does. That already hides all under registries and app.env, and a simple
  // password in an address.
  const hide =
    (mayBeSecret && !/^(registries|app\.env)/.test(dotted(path)) && input !== undefined && isMisshapen) ||
    (isText && mayBeSecret && /[^/]:(?!\/\/)[^@]*[/:][^@]*@/.test(input) && !input.includes("@sha256")) ||
    (isText && NAMES_SECRET.test(input) && !/^\w+:\/\/[^/?]*$/.test(input));
  return { key: keyOf(path), value: hide ? HIDDEN : input, fix: message };
}

export function toProblems(section: string, issue: z.core.$ZodIssue): Problem[] {
  const path = [section, ...issue.path.map((part) => (typeof part === "number" ? part : String(part)))];
  if (issue.code === "unrecognized_keys") {
    const input: unknown = issue.input;
    return issue.keys.map((name) => unknownKey(path, name, isRecord(input) && input[name], issue.message.split(" ")));
  }
  if (issue.code === "invalid_key") return issue.issues.map(({ message }) => invalidKey(path, message));
  return [invalidValue(path, issue)];
}
