/** Stack files as Pulumi would read them, for commands that work without it. */
import { readFileSync } from "node:fs";
import path from "node:path";
import { parseDocument } from "yaml";
import { isRecord } from "./values";

/** Windows editors and shells write UTF-16, or put a byte order mark before UTF-8. */
export function readText(file: string): string {
  try {
    const bytes = readFileSync(file);
    const encoding = { fffe: "utf-16le", feff: "utf-16be" }[bytes.toString("hex", 0, 2)];
    return new TextDecoder(encoding ?? "utf-8").decode(bytes);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw new Error(`Cannot read the stack file ${file}: ${code === "ENOENT" ? "there is no such file" : message}.`);
  }
}

/** Pulumi ends a line at a lone CR too, where our YAML parser would read on, in a comment to the end of the file. */
export const withPlainLineEnds = (text: string): string => text.replace(/\r\n?/g, "\n");

/** `Pulumi.prod.yaml` is the stack `prod`; any other file gets a valid name too. */
export function stackName(file: string): string {
  const base = path.basename(file).replace(/\.(ya?ml|json)$/i, "");
  const name = base.replace(/^Pulumi(\.|$)/, "").replace(/[^\w.-]+/g, "-");
  return name.replace(/^[.-]+/, "").slice(0, 90) || "sandbox";
}

/** The file's `config`, by keys with their namespace. */
export function readStackFile(file: string, project: string): Record<string, unknown> {
  const document = parseDocument(withPlainLineEnds(readText(file)), { merge: true });
  const [error] = document.errors;
  // The rest of the message quotes the line, which may hold a secret.
  if (error) throw new Error(`${file} is not valid YAML: ${error.message.split(/:?\n/)[0] ?? ""}`);
  const top: unknown = document.toJS() ?? {};
  const config: unknown = isRecord(top) ? (top.config ?? {}) : undefined;
  if (!isRecord(top) || !isRecord(config)) throw new Error(`${file} must be a map with a map under \`config:\``);
  const stray = Object.keys(top).find((key) => key.includes(":") || (key !== "config" && /^conf/i.test(key)));
  if (stray) throw new Error(`${file} has ${stray} at its top, where Pulumi ignores it; settings go under \`config:\``);
  const twice = Object.keys(config).find((key) => `${project}:${key}` in config);
  if (twice) throw new Error(`${file} sets ${twice} twice, with and without "${project}:"; keep one`);
  return Object.fromEntries(
    Object.entries(config).map(([key, value]) => [key.includes(":") ? key : `${project}:${key}`, value]),
  );
}

function standIn(value: unknown, key: string): unknown {
  if (Array.isArray(value)) return value.map((item) => standIn(item, key));
  if (!isRecord(value)) return value;
  return Object.keys(value).join() === "secure" ? `encrypted-${key}` : replaceSecure(value);
}

/** Puts text of a valid shape in the place of every encrypted value, which only Pulumi can read. */
export function replaceSecure(config: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(Object.entries(config).map(([key, value]) => [key, standIn(value, key)]));
}
