/** What the benchmark deploys. */
import { cpSync, mkdtempSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { parseDocument, stringify, type Document } from "yaml";
import { CHECKOUT } from "../../sandbox/system/paths";
import { removeOnExit } from "../../sandbox/system/watchdog";
import { referencePath } from "../../test/e2e/reference";
import { fixtureFile, FIXTURES, type FixtureStack } from "../../test/support/fixtures";

export const LONGHORN = "longhorn-v1.12.0.yaml";

function scratchDir(): string {
  const dir = mkdtempSync(path.join(tmpdir(), "clawfleet-bench-"));
  removeOnExit(dir);
  return dir;
}

/** One of the tests' stack files, with the project's polling in place of the sandbox's. */
function stackFile(name: FixtureStack, edit: (stack: Document) => void): string {
  const read = (file: string) => parseDocument(readFileSync(file, "utf8"));
  const [project, stack] = [read(path.join(FIXTURES, "Pulumi.yaml")), read(fixtureFile(name))];
  for (const key of ["hcloud:pollFunction", "hcloud:pollInterval"]) {
    stack.setIn(["config", key], project.getIn(["config", key, "value"]));
  }
  edit(stack);
  const file = path.join(scratchDir(), `Pulumi.${name}.yaml`);
  writeFileSync(file, stack.toString());
  return file;
}

/** Prod's stack file, with workers added to reach `servers`. */
export const prodFile = (servers?: number): string =>
  stackFile("prod", (stack) => {
    if (!servers) return;
    const controlPlane = Number(stack.getIn(["config", "clawfleet:controlPlane", "count"]));
    stack.setIn(["config", "clawfleet:nodePools", "workers", "count"], servers - controlPlane);
    // The default type takes 25 targets.
    stack.setIn(["config", "clawfleet:loadBalancers", "web", "type"], "lb31");
  });

/** Dev's stack file, with a pool `agents` that stores nothing and is tainted against the platform's pods. */
export const agentsFile = (size: object): string =>
  stackFile("dev", (stack) => {
    const pool = { ...size, serverType: "cpx32", storage: false, taints: ["agents=only:NoSchedule"] };
    stack.setIn(["config", "clawfleet:nodePools", "agents"], pool);
  });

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
