// Reads a user's stack file, and makes the copy of it that the sandbox deploys.
import { randomBytes } from "node:crypto";
import { isMap, isScalar, parse, parseAllDocuments, parseDocument, Scalar, visit, YAMLMap, type Document } from "yaml";
import { noticesAlone, openStackFile, readText, stackName, withPlainLineEnds } from "../../config/stack-file";
import { messageOf, SandboxError, type Log } from "../system/log";
import type { Cipher } from "./passphrase";

/** These would tie the copy to the user's own secrets provider or to Pulumi's service. */
const FOREIGN_KEYS = ["secretsprovider", "encryptedkey", "encryptionsalt", "environment"];
/** These could point a provider at something real. */
const FOREIGN_CONFIG = /^(hcloud:(config:)?(token|endpoint\w*)|kubernetes:.*)$/;
const QUICK_POLLING = { "hcloud:pollInterval": "50ms", "hcloud:pollFunction": "constant" };

export interface StackFile {
  name: string;
  /** The Pulumi project's name, which is the namespace of the program's config keys. */
  project: string;
  document: Document;
  /** Secret values that the sandbox knows, by the text that stands for them in the document. */
  secrets?: Record<string, string>;
}

/** The text of a file that `render` would read too. */
function checkedText(file: string, log: Log): string {
  try {
    // Which project the keys belong to is left to the program.
    for (const notice of noticesAlone(file, openStackFile(file, ""))) log(notice);
    return withPlainLineEnds(readText(file));
  } catch (error) {
    throw new SandboxError(messageOf(error));
  }
}

export const isNull = (value: unknown) =>
  value === null || (typeof value === "string" && /^\s*(~|null)?\s*$/.test(value));
const isBlank = (node: unknown) => !node || (isScalar(node) && isNull(node.value));

export function readStackFile(file: string, project: string, log: Log): StackFile {
  // With this schema every scalar stays as it was typed, so that Pulumi alone decides what `0123` or `1.10` is.
  const [first] = parseAllDocuments(checkedText(file, log), { schema: "failsafe" });
  const document: Document = first ?? parseDocument("", { schema: "failsafe" });
  if (isBlank(document.contents)) document.contents = new YAMLMap();
  if (isBlank(document.get("config", true))) document.set("config", new YAMLMap());
  if (!isMap(document.get("config"))) throw new SandboxError(`${file} must write \`config:\` out, without an alias.`);
  return { name: stackName(file), project, document };
}

const quoted = (text: string) => Object.assign(new Scalar(text), { type: Scalar.QUOTE_DOUBLE });

/** The config with its aliases and merge keys resolved. */
export function configOf(document: Document): Record<string, unknown> {
  return (parse(document.toString(), { schema: "failsafe", merge: true }) as { config: Record<string, unknown> })
    .config;
}

/** A value for a secret key that the sandbox cannot decrypt. The name in a URL resolves nowhere. */
function madeUp(key: string): string {
  const random = randomBytes(16).toString("hex");
  const isUrl = /(^|:)monitoring\.(webhook|slack|heartbeat|remoteWrite(\.url)?)$/.test(key);
  return isUrl ? `https://receiver.sandbox.invalid/${random}` : random;
}

/** The copy's text, its config with every secret in the clear, and the keys whose secret values had to be made up. */
export function sandboxCopy(stack: StackFile, token: string, cipher: Cipher) {
  const document = stack.document.clone();
  for (const key of FOREIGN_KEYS) document.delete(key);
  const config = document.get("config") as YAMLMap;
  config.items = config.items.filter(({ key }) => !FOREIGN_CONFIG.test(String(key)));

  const replaced: string[] = [];
  const clear = new Map<unknown, string>();
  visit(document, {
    Map(_key, map, ancestors) {
      if (map.items.length !== 1 || !isScalar(map.get("secure", true))) return;
      const known = new Map(Object.entries(stack.secrets ?? {})).get(String(map.get("secure")));
      const keys = ancestors.flatMap((node) => ("key" in node ? [String(node.key)] : []));
      const isToken = /(^|:)csi\.token$/.test(keys.slice(1).join("."));
      const value = isToken ? token : (known ?? madeUp(keys.slice(1).join(".")));
      const sealed = cipher.encrypt(value);
      map.set("secure", quoted(sealed));
      clear.set(sealed, value);
      if (!known) replaced.push(keys.slice(1).join("."));
    },
  });

  const reveal = (_key: string, value: unknown) => clear.get((value as { secure?: string } | null)?.secure) ?? value;
  const revealed = JSON.parse(JSON.stringify(configOf(document), reveal)) as Record<string, unknown>;

  config.set("hcloud:token", document.createNode({ secure: quoted(cipher.encrypt(token)) }));
  for (const [key, value] of Object.entries(QUICK_POLLING)) if (!config.has(key)) config.set(key, value);
  document.set("encryptionsalt", quoted(cipher.salt));
  return { text: document.toString({ lineWidth: 0 }), replaced, config: revealed };
}
