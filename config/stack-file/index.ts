/** Reads stack files as Pulumi does. What Pulumi would ignore in silence gets a refusal or a warning. */
import path from "node:path";
import { distance } from "fastest-levenshtein";
import { SECTIONS } from "../schema";
import { isRecord } from "../values";
import { lineAt, readText, StackFileError, withPlainLineEnds } from "./text";
import { readYaml, type TopKey } from "./yaml";

export { readText, withPlainLineEnds };

const PULUMI_KEYS = ["config", "environment", "secretsprovider", "encryptedkey", "encryptionsalt"];

export interface StackFileContents {
  /**
   * The settings, by keys with their namespace. An encrypted value is `{ secure }`, and one that YAML changes is a
   * `Misread`.
   */
  config: Record<string, unknown>;
  /** Whether it takes further settings from Pulumi ESC. */
  imports: boolean;
  notices: string[];
}

/** `Pulumi.prod.yaml` is the stack `prod`; any other file gets a valid name too. */
export function stackName(file: string): string {
  const base = path.basename(file).replace(/\.(ya?ml|json)$/i, "");
  const name = base.replace(/^Pulumi(\.|$)/, "").replace(/[^\w.-]+/g, "-");
  return name.replace(/^[.-]+/, "").slice(0, 90) || "sandbox";
}

/**
 * Refuses a key beside `config` that may be a misplaced setting. A key that holds a remark gets a warning, and one that
 * holds anchors is accepted.
 */
function strayKey(file: string, key: string, value: unknown, { line, isUsed }: TopKey): string[] {
  if (PULUMI_KEYS.includes(key) || key === "<<") return [];
  const meant = PULUMI_KEYS.find((known) => distance(key.toLowerCase(), known) <= 2);
  const isSetting = meant !== undefined || key.includes(":") || Object.hasOwn(SECTIONS, key);
  if (!isSetting && (isUsed || /^(x-|\.)/.test(key))) return [];
  const name = value !== null && /^([\w-]{1,40}:)?[\w-]{1,40}$/.test(key) ? key : "a key";
  const ignored = `${file}, line ${line}: Pulumi ignores ${name} at the top of a stack file`;
  if (!isSetting && typeof value === "string") return [`${ignored}.`];
  throw new StackFileError(
    `${ignored}; ${meant ? `did you mean ${meant}?` : "settings are indented under `config:`."}`,
  );
}

function withNamespaces(file: string, config: Record<string, unknown>, project: string): Record<string, unknown> {
  const all = new Map<string, unknown>();
  for (const [typed, value] of Object.entries(config)) {
    // `project:config:key` is an old spelling that Pulumi still reads.
    const key = typed.includes(":") ? typed.replace(/^([^:]+):config:/, "$1:") : `${project}:${typed}`;
    const [namespace = "", name = "", rest] = key.split(":");
    if (rest !== undefined) {
      throw new StackFileError(`${file} has no space after the colon that ends the key ${namespace}:${name}; add one.`);
    }
    if (all.has(key))
      throw new StackFileError(`${file} sets ${name} twice, with and without "${namespace}:"; keep one.`);
    all.set(key, value);
  }
  return Object.fromEntries(all);
}

function contentsOf(file: string, text: string, project: string): StackFileContents {
  const { value, topKeys } = readYaml(file, text);
  const top = value ?? {};
  if (!isRecord(top)) throw new StackFileError(`${file} must be a map, with the settings under \`config:\`.`);
  const notices = [...topKeys].flatMap(([key, where]) => strayKey(file, key, top[key], where));
  const config = top.config ?? {};
  if (!isRecord(config)) {
    throw new StackFileError(`${file} must have a map under \`config:\`, with a space after each key's colon.`);
  }
  const imports = Object.keys(top.environment ?? {}).length > 0;
  if (!imports && Object.keys(config).length === 0) {
    notices.push(`${file} has no settings, so the stack is the default one: a single server, not protected.`);
  }
  return { config: withNamespaces(file, config, project), imports, notices };
}

export function openStackFile(file: string, project: string): StackFileContents {
  const text = withPlainLineEnds(readText(file));
  try {
    return contentsOf(file, text, project);
  } catch (error) {
    // Text that is copied from a web page has no-break spaces, which look like the spaces that YAML needs.
    const at = text.indexOf("\u00a0");
    if (at >= 0 && error instanceof Error) {
      error.message += ` Line ${lineAt(text, at)} holds a no-break space (U+00A0); replace it with a plain one.`;
    }
    throw error;
  }
}

/** The warnings of a command that reads the file without Pulumi. */
export function noticesAlone(file: string, { imports, notices }: StackFileContents): string[] {
  const unseen =
    `${file} takes settings from Pulumi ESC under \`environment:\`. This command reads only the file and cannot ` +
    "see them; `pulumi preview` does.";
  return imports ? [unseen, ...notices] : notices;
}

/** The file's `config`, by keys with their namespace. */
export const readStackFile = (file: string, project: string): Record<string, unknown> =>
  openStackFile(file, project).config;
