import { closest, distance } from "fastest-levenshtein";

/** One thing wrong with a stack's config. */
export interface Problem {
  /** The dotted path below the project's namespace, such as `controlPlane.count`. */
  readonly key: string;
  readonly value: unknown;
  /** What is wrong and how to mend it. Follows "KEY is VALUE, ". */
  readonly fix: string;
}

/** A `value` that is there but must not be shown. */
export const HIDDEN = Symbol("hidden");

// These sections are hidden whole, since a mistyped key in one of them may hold a secret too.
const SECRET_SECTION = /^(secrets|backups|restore|registries|monitoring|hcloud:token|(app\.)?env\b)/i;
const SECRET_NAME = /(accessKey|secretKey|privateKey|kubeconfig|token|password|passphrase|(^|\.)kit)$/i;
/** The keys in those sections that are known to hold no secret. */
const PLAIN = [
  /^(backups|restore)\.(endpoint|bucket|region|prefix|from|at|database|generation|keepSecrets|[\w.]*([sS]chedule|retention|Hours|Minutes|Days))$/,
  /^registries\..+\.(mirrors(\[\d+\])?|rewrite(\..*)?|insecureSkipVerify)$/,
  /^monitoring\.(images\.\w+|recipesUrl|email\.(to(\[\d+\])?|from))$/,
];

const isSecret = (key: string): boolean =>
  SECRET_NAME.test(key) || (SECRET_SECTION.test(key) && !PLAIN.some((plain) => plain.test(key)));

function show({ key, value }: Problem): string {
  if (value === undefined) return "not set";
  if (value === HIDDEN) return "set";
  if (isSecret(key)) return "[secret]";
  const text = JSON.stringify(value, (name, inner: unknown) => (isSecret(name) ? "[secret]" : inner));
  if (text.includes("PRIVATE KEY")) return "a private key";
  if (/:[^/:@]*@[\w.-]+([:/"]|$)/.test(text) && !text.includes("@sha256")) return "an address with a password in it";
  return text.length > 100 ? `${text.slice(0, 97)}...` : text;
}

export function describeProblem(problem: Problem): string {
  return `${problem.key} is ${show(problem)}, ${problem.fix}`;
}

export class ConfigError extends Error {
  constructor(readonly problems: readonly Problem[]) {
    const count = problems.length === 1 ? "1 problem" : `${problems.length} problems`;
    const lines = problems.map((problem) => `  - ${describeProblem(problem)}`);
    super([`The stack's config has ${count}; nothing was changed.`, ...lines].join("\n"));
  }
}

export function refuse(problems: readonly Problem[]): void {
  if (problems.length > 0) throw new ConfigError(problems);
}

/** Suggests the nearest of `known` if `word` looks like a slip for it, and otherwise lists them all. */
export function suggest(word: string, known: readonly string[]): string {
  const lower = known.map((name) => name.toLowerCase());
  const typed = word.toLowerCase();
  const lettersOf = (text: string) => text.split("").sort().join("");
  const related = lower.find(
    (name) => name.startsWith(typed) || typed.startsWith(name) || lettersOf(name) === lettersOf(typed),
  );
  const nearest = related ?? closest(typed, lower);
  const [edits, half] = [distance(typed, nearest), Math.max(nearest.length, typed.length) / 2];
  // Two edits turn a short word into any other, such as sso into csi.
  const near = related ? edits <= Math.max(2, half) : edits === 1 || edits < half;
  return near ? `did you mean ${known[lower.indexOf(nearest)] ?? nearest}?` : `use one of ${known.join(", ")}`;
}
