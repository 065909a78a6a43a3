import { readFileSync } from "node:fs";

export const PROVIDERS = ["hcloud", "kubernetes", "random", "tls"] as const;

/** The installed version of `@pulumi/<name>`, which is the version of the plugin that the program asks for. */
export function sdkVersion(name: string): string {
  const manifest = readFileSync(require.resolve(`@pulumi/${name}/package.json`), "utf8");
  return (JSON.parse(manifest) as { version: string }).version;
}
