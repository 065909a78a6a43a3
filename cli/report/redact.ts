import { SECRET } from "./preview";

const SECRET_VARIABLE = /TOKEN|SECRET|PASSPHRASE|PASSWORD|ACCESS_KEY/i;
/** Shorter values are not hidden, since that would blank out ordinary words. */
const SHORTEST_SECRET = 8;
const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(-----END [A-Z ]*PRIVATE KEY-----|$)/g;
const KUBECONFIG_KEY = /(?<=client-key-data["']?:\s*["']?)[\w+/=]+/g;
const URL_CREDENTIALS = /(?<=:\/\/)[^\s/@:]+:[^\s/@]+(?=@)/g;

/** Pulumi hides the secrets of config in an error, but not those of the environment, and GitHub masks no comment. */
export function redact(text: string, env: NodeJS.ProcessEnv): string {
  const values = Object.entries(env)
    .flatMap(([name, value = ""]) => (SECRET_VARIABLE.test(name) && value.length >= SHORTEST_SECRET ? [value] : []))
    .sort((a, b) => b.length - a.length);
  return [...values, PRIVATE_KEY, KUBECONFIG_KEY, URL_CREDENTIALS].reduce<string>(
    (rest, secret) => rest.replaceAll(secret, SECRET),
    text,
  );
}
