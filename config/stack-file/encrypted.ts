/** Stand-ins for encrypted values, which only Pulumi can read, so that the rest of a stack file can be checked. */
import { createPrivateKey } from "node:crypto";
import type { z } from "zod";
import { SECTIONS } from "../schema";
import { dotted, isRecord, leaves, type Path } from "../values";
import type { Problem } from "../values/problems";

const HOST = "encrypted.example.com";
const CERTIFICATE = `-----BEGIN CERTIFICATE-----
MIHiMIGVAhR2JWE6SOqHbAjPo+vHlbbnChVeXzAFBgMrZXAwFDESMBAGA1UEAwwJ
ZW5jcnlwdGVkMB4XDTI2MTIyNjA5NDkzM1oXDTI2MTIyNzA5NDkzM1owFDESMBAG
A1UEAwwJZW5jcnlwdGVkMCowBQYDK2VwAyEArv7HLePDaM9tmXyonzv425tghMzg
oD/RLAzxphVfTEgwBQYDK2VwA0EAb/vX0SVuPkMa2MqU3tmTbxjju3cGZjM17ckR
MEDtm08b7+AbOeD2pzc3nGX7Bs23Vr1L76mGTTqVX6LJQ6mwAA==
-----END CERTIFICATE-----`;

/** An Ed25519 key of zeros, after the header of its format. */
const zeroKey = (header: string): Buffer => Buffer.concat([Buffer.from(header, "hex"), Buffer.alloc(32)]);

const privateKey = () =>
  createPrivateKey({ key: zeroKey("302e020100300506032b657004220420"), format: "der", type: "pkcs8" });

/** One stand-in for each shape of value in config. A key gets the first that its schema accepts. */
const SHAPES: ((name: string, section: string) => unknown)[] = [
  (name) => name,
  (name) => name.padEnd(64, "-"),
  () => HOST,
  () => `https://${HOST}`,
  (name) => `${name}@${HOST}`,
  // An address in the private network would have to agree with other keys.
  (name, section) => (section === "network" || section === "loadBalancers" ? name : "203.0.113.1"),
  () => `ssh-ed25519 ${zeroKey("0000000b7373682d6564323535313900000020").toString("base64")}`,
  () => CERTIFICATE,
  () => privateKey().export({ format: "pem", type: "pkcs8" }),
  (name) => ({ endpoint: HOST, bucket: "encrypted", accessKey: name, secretKey: name }),
  (name) => ({ kubeconfig: name }),
];

const isEncrypted = (value: unknown): boolean =>
  isRecord(value) && Object.keys(value).join() === "secure" && typeof value.secure === "string";

/** Where a section of a stack file has encrypted values. */
export const encryptedPaths = (name: string, section: unknown): Path[] =>
  [...leaves(section, isEncrypted, [name])].flatMap(([path, value]) => (isEncrypted(value) ? [path] : []));

/** A copy with other values at some paths. `undefined` leaves a key out. */
function withValues(data: unknown, values: Map<string, unknown>, path: Path): unknown {
  if (values.has(dotted(path))) return values.get(dotted(path));
  if (Array.isArray(data)) return data.map((item, i) => withValues(item, values, [...path, i]));
  if (!isRecord(data)) return data;
  const entries = Object.entries(data).map(([key, inner]) => [key, withValues(inner, values, [...path, key])]);
  return Object.fromEntries(entries.filter(([, inner]) => inner !== undefined));
}

/** A key for which no stand-in fits is left out, and with it whatever cannot do without the key. */
function standIn(name: string, schema: z.ZodType, section: unknown, encrypted: Path[]): unknown {
  const values = new Map<string, unknown>();
  function refused(paths: Path[], valueAt: (path: Path) => unknown): Path[] {
    if (paths.length === 0) return [];
    for (const path of paths) values.set(dotted(path), valueAt(path));
    const issues = schema.safeParse(withValues(section, values, [name])).error?.issues ?? [];
    const faulty = new Set(
      issues.flatMap(({ path }) => [name, ...path].map((_, i, all) => all.slice(0, i + 1).join())),
    );
    return paths.filter((path) => faulty.has(path.join()));
  }
  let open = encrypted;
  for (const shape of SHAPES) {
    open = refused(open, (path) => shape(`encrypted-${path.findLast((part) => typeof part === "string") ?? ""}`, name));
  }
  while (open.length > 0) {
    open = refused(open, () => undefined).flatMap((path) => (path.length > 1 ? [path.slice(0, -1)] : []));
  }
  return withValues(section, values, [name]);
}

/**
 * @param settings the project's keys, without their namespace
 * @returns them with nothing encrypted left, and the keys whose real values are unknown
 */
export function withStandIns(settings: Record<string, unknown>): { settings: typeof settings; unseen: string[] } {
  const result = { ...settings };
  const unseen: string[] = [];
  for (const [name, schema] of Object.entries(SECTIONS)) {
    const paths = encryptedPaths(name, settings[name]);
    if (paths.length > 0) result[name] = standIn(name, schema, settings[name], paths);
    unseen.push(...paths.map(dotted));
  }
  return { settings: result, unseen };
}

/** Whether a rule across keys may be broken only because a stand-in is not the real value. */
export function restsOnStandIn({ key, fix }: Problem, unseen: readonly string[]): boolean {
  const isNamed = (one: string) => `${key}.`.startsWith(`${one}.`) || (one.includes(".") && fix.includes(one));
  return unseen.some(isNamed) || (unseen.length > 0 && fix.includes(HOST));
}
