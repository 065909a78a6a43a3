import { mkdirSync, renameSync } from "node:fs";
import path from "node:path";
import { writeScript } from "../system/shell";

/** Plugins that the CLI looks for beside itself; anywhere else it warns about them. */
export const BUNDLED = ["pulumi-language-nodejs", "pulumi-resource-pulumi-nodejs", "pulumi-analyzer-policy"];

/** A Pulumi CLI in the cache, and the real plugins that came with it. */
export interface Engine {
  description: string;
  cli: string;
  /** Executables by file name. */
  plugins: Map<string, string>;
}

export const cliPath = (entry: string): string => path.join(entry, "cli", "pulumi");

/** Sandboxes share the CLI but choose their own plugins, so what sits beside it only forwards to each one's home. */
export function placeCli(executable: string, entry: string): void {
  const dir = path.dirname(cliPath(entry));
  mkdirSync(dir, { recursive: true });
  renameSync(executable, cliPath(entry));
  for (const name of BUNDLED) writeScript(path.join(dir, name), `exec "$PULUMI_HOME/bundled/${name}" "$@"`);
}
