/**
 * The recovery kit is a file encrypted with `age`. Released kits have this form, so it may be added to but never
 * changed.
 */
import { readFile } from "node:fs/promises";
import { z } from "zod";
import { commandLine } from "../../config/environment/invocation";
import { fromJson } from "../../config/values";

const BEGIN = "-----BEGIN AGE ENCRYPTED FILE-----";
const END = "-----END AGE ENCRYPTED FILE-----";
const texts = z.record(z.string(), z.string());

export const kitContent = z.object({
  format: z.literal(1),
  name: z.string(),
  /** Where the backups are. The bucket's keys are left out, since they get rotated. */
  backups: z.object({ endpoint: z.string(), bucket: z.string(), region: z.string(), folder: z.string() }),
  /**
   * The stack's secrets by their names in `secretGenerations`. It also holds `admin-password-hash`, and may hold
   * `volume-key` and `auth-config-key`.
   */
  secrets: texts,
  webCa: z.object({ cert: z.string(), key: z.string() }),
  /** The secrets that an etcd snapshot can only be read with. They are absent for a cluster that the user brought. */
  k3s: z.object({ serverToken: z.string(), agentToken: z.string(), tlsFiles: texts }).optional(),
});
export type Kit = z.output<typeof kitContent>;

/** @param workFactor scrypt's cost, as a power of two */
export async function encryptKit(kit: Kit, passphrase: string, workFactor = 18): Promise<string> {
  const { Encrypter, armor } = await import("age-encryption");
  const encrypter = new Encrypter();
  encrypter.setPassphrase(passphrase);
  encrypter.setScryptWorkFactor(workFactor);
  return armor.encode(await encrypter.encrypt(JSON.stringify(kit, null, 2)));
}

/** Decodes a kit wherever its lines break, since YAML, mail and password managers all refold them. */
async function bytesOf(textOrPath: string, label: string): Promise<Buffer> {
  const text = textOrPath.includes(BEGIN)
    ? textOrPath
    : await readFile(textOrPath, "utf8").catch(() => {
        throw new Error(`${label} is neither a kit's text nor a file that can be read; correct it.`);
      });
  const body = new RegExp(`${BEGIN}([^-]*)${END}`).exec(text)?.[1];
  if (!body)
    throw new Error(`${label} is not a whole recovery kit; use all that \`${commandLine("backup", "kit")}\` wrote.`);
  return Buffer.from(body, "base64");
}

/** @param labels the names of the kit and the passphrase in messages, such as their config keys */
export async function openKit(textOrPath: string, passphrase: string, labels: [kit: string, passphrase: string]) {
  const { Decrypter } = await import("age-encryption");
  const bytes = await bytesOf(textOrPath, labels[0]);
  const decrypter = new Decrypter();
  decrypter.addPassphrase(passphrase);
  const text = await decrypter.decrypt(bytes, "text").catch(() => {
    throw new Error(`${labels[1]} does not open ${labels[0]}; it is another kit's, or the kit is damaged.`);
  });
  const { data } = z.preprocess(fromJson, kitContent).safeParse(text);
  if (!data) throw new Error(`${labels[0]} is not in a format that this release reads; upgrade clawfleet.`);
  return data;
}
