import { defaulted, eachOf, Refusal, scalar } from "../values";
import { generation } from "./fleet";
import { rule, type Rule } from "./rule";

/** The keys of ClawManager's own Secret. The user may supply any of them. */
export const SUPPLIABLE_SECRETS = [
  "mysql-root-password",
  "mysql-password",
  "jwt-secret",
  "runtime-agent-control-token",
  "runtime-agent-report-token",
  "openclaw-gateway-token",
  "minio-root-user",
  "minio-root-password",
  "minio-access-key",
  "minio-secret-key",
] as const;

export const SECRET_NAMES = [
  ...SUPPLIABLE_SECRETS,
  "platform-redis-password",
  "team-redis-password",
  "admin-password",
] as const;
export type SecretName = (typeof SECRET_NAMES)[number];

/** Data is encrypted with these keys, so they are never rotated, and a restore takes them along with the data. */
export const DATA_KEYS = ["volume-key", "auth-config-key"];

const PURPOSE: Record<SecretName, string> = {
  "mysql-root-password": "the password of MySQL's root",
  "mysql-password": "the app's MySQL password",
  "jwt-secret": "the key that signs users' sessions",
  "runtime-agent-control-token": "the token with which the app controls runtimes",
  "runtime-agent-report-token": "the token with which runtimes report to the app",
  "openclaw-gateway-token": "the token of OpenClaw's gateways",
  "minio-root-user": "the name of the object store's administrator",
  "minio-root-password": "the password of the object store's administrator",
  "minio-access-key": "the name of the app's account in the object store",
  "minio-secret-key": "the password of the app's account in the object store",
  "platform-redis-password": "the password of the app's Redis",
  "team-redis-password": "the password of the teams' Redis",
  "admin-password": "the password of ClawManager's `admin`",
};

export const isAccountName = (name: SecretName): boolean => name === "minio-root-user" || name === "minio-access-key";

const PUBLISHED_DEFAULT = /^(change-me.*|minioadmin\d*|root123|clawreef123|admin123)$/i;

/** A password or key of visible ASCII and spaces, which every consumer, from SQL to HTTP headers, can carry. */
export function credential(minLength: number) {
  return scalar(`but must be ${minLength} to 128 ASCII characters on one line`, (text) => {
    if (PUBLISHED_DEFAULT.test(text)) return new Refusal("a published default; remove it to have one generated");
    return /^[ -~]{1,128}$/.test(text) && text.length >= minLength ? text : undefined;
  });
}

const accountName = credential(3).refine((name) => /^\w[\w.@-]*$/.test(name), {
  error: "but an account name may hold only letters, digits and _.@-",
});

export const secrets = defaulted({
  ...eachOf(SUPPLIABLE_SECRETS, (name) =>
    (isAccountName(name) ? accountName : credential(12)).optional().describe(`Supplies ${PURPOSE[name]}.`),
  ),
  "auth-config-key": credential(12)
    .optional()
    .describe("Supplies the key of the LDAP password in the database, for a dump that another stack made."),
}).describe("Values of your own, in place of generated ones; set them with `--secret`.");

export const secretGenerations = defaulted(
  eachOf(SECRET_NAMES, (name) => generation.describe(`Rotates ${PURPOSE[name]}.`)),
).describe("Change a number to have that secret generated anew.");

const secretsHaveOneSource = rule(["secrets", "secretGenerations", "objectStorage"], function* (config) {
  const { secrets, secretGenerations } = config;
  for (const name of SUPPLIABLE_SECRETS.filter((key) => secrets[key] !== undefined)) {
    if (secretGenerations[name] !== 1) {
      const fix = `but secrets.${name} supplies the value; change that instead, or remove it`;
      yield { key: `secretGenerations.${name}`, value: secretGenerations[name], fix };
    }
    if (config.objectStorage && name.startsWith("minio-")) {
      yield { key: `secrets.${name}`, value: "", fix: "but objectStorage replaces the built-in store; remove it" };
    }
  }
  if (secrets["minio-access-key"] && secrets["minio-access-key"] === secrets["minio-root-user"]) {
    const fix = "the same as minio-root-user, but the app gets an account of its own; choose another, or remove it";
    yield { key: "secrets.minio-access-key", value: "", fix };
  }
});

export const SECRET_RULES: Rule[] = [secretsHaveOneSource];
