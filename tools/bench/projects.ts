/** What the benchmark deploys. */
import { cpSync, mkdtempSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { parseDocument, stringify } from "yaml";
import { CHECKOUT } from "../../sandbox/system/paths";
import { removeOnExit } from "../../sandbox/system/watchdog";
import { referencePath } from "../../test/e2e/reference";
import { FIXTURES } from "../../test/support/fixtures";

export const LONGHORN = "longhorn-v1.12.0.yaml";

function scratchDir(): string {
  const dir = mkdtempSync(path.join(tmpdir(), "clawfleet-bench-"));
  removeOnExit(dir);
  return dir;
}

/** Prod's stack file, with workers added to reach `servers`, and the project's polling in place of the sandbox's. */
export function prodFile(servers?: number): string {
  const read = (name: string) => parseDocument(readFileSync(path.join(FIXTURES, name), "utf8"));
  const [project, stack] = [read("Pulumi.yaml"), read("Pulumi.prod.yaml")];
  for (const key of ["hcloud:pollFunction", "hcloud:pollInterval"]) {
    stack.setIn(["config", key], project.getIn(["config", key, "value"]));
  }
  const controlPlane = Number(stack.getIn(["config", "clawfleet:controlPlane", "count"]));
  if (servers) {
    stack.setIn(["config", "clawfleet:nodePools", "workers", "count"], servers - controlPlane);
    // The default type takes 25 targets.
    stack.setIn(["config", "clawfleet:loadBalancers", "web", "type"], "lb31");
  }
  const file = path.join(scratchDir(), "Pulumi.prod.yaml");
  writeFileSync(file, stack.toString());
  return file;
}

/** A TypeScript project that, like ours, is compiled without a type check. */
export function plainProject(main: "index.ts" | "providers.ts" = "index.ts"): string {
  const dir = scratchDir();
  const manifests = { longhorn: referencePath(LONGHORN), clawmanager: referencePath("clawmanager.yaml") };
  writeFileSync(path.join(dir, "Pulumi.yaml"), stringify({ name: "plain", runtime: "nodejs" }));
  writeFileSync(path.join(dir, "Pulumi.dev.yaml"), stringify({ config: { "plain:manifests": manifests } }));
  writeFileSync(path.join(dir, "package.json"), JSON.stringify({ main }));
  cpSync(path.join(__dirname, "plain"), dir, { recursive: true });
  cpSync(path.join(CHECKOUT, "tsconfig.json"), path.join(dir, "tsconfig.json"));
  symlinkSync(path.join(CHECKOUT, "node_modules"), path.join(dir, "node_modules"));
  return dir;
}
