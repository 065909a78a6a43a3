/** Writes and reads a recovery kit. */
import { randomBytes } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { encryptKit, openKit } from "../../operations/backups/kit";
import { readDeployed } from "./stack";

export const PASSPHRASE = "CLAWFLEET_KIT_PASSPHRASE";
const SHORTEST = 12;

/** The passphrase from the environment, trimmed as `restore.passphrase` will be when the kit is used. */
const given = (): string => process.env[PASSPHRASE]?.trim() ?? "";

export async function writeKit(file: string, stack?: string): Promise<string> {
  if (existsSync(file)) throw new Error(`${file} exists, and may be another stack's only kit; choose another name.`);
  if (given() && given().length < SHORTEST) {
    throw new Error(`${PASSPHRASE} is too short; use ${SHORTEST} characters or more, or unset it to have one made.`);
  }
  const passphrase =
    given() ||
    randomBytes(16)
      .toString("hex")
      .replace(/(.{4})(?!$)/g, "$1-");
  const { recoveryKit } = await readDeployed(stack);
  writeFileSync(file, await encryptKit(recoveryKit, passphrase), { flag: "wx", mode: 0o600, flush: true });
  await openKit(file, passphrase, [file, "The passphrase"]);
  return [
    `Wrote the recovery kit of ${recoveryKit.backups.folder} to ${file}, and read it back.`,
    ...(given() ? [] : [`Its passphrase, shown only now: ${passphrase}`]),
    "Keep the kit and its passphrase apart, and away from the Hetzner project and the Pulumi state.",
  ].join("\n");
}

export async function showKit(file: string): Promise<string> {
  if (!given()) throw new Error(`Set ${PASSPHRASE} to the kit's passphrase.`);
  return JSON.stringify(await openKit(file, given(), [file, PASSPHRASE]), null, 2);
}
