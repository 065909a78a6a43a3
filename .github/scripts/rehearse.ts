/** Deploys a pull request's base into a sandbox, and previews its head over that. Needs no secret. */
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { Command } from "commander";
import { isMap, parseDocument, visit, type Document } from "yaml";
import { ACKNOWLEDGEMENTS } from "../../cli/report/compose";
import { STREAMING } from "../../cli/report/source";
import { runCommand } from "../../sandbox/command";
import { mirrorProject } from "../../sandbox/project";
import { startSandbox } from "../../sandbox/sandbox";
import { SandboxError } from "../../sandbox/system/log";
import { REHEARSAL, reportRehearsal } from "./rehearsal";
import { upInWorkflow } from "./up";

interface Options {
  stack: string;
  base: string;
  head: string;
  policy?: string;
  out: string;
}

const textOf = (file: string): string => (existsSync(file) ? readFileSync(file, "utf8") : "");
const load = (file: string): Document => parseDocument(textOf(file), { schema: "failsafe" });

function secureValues(document: Document) {
  const found = new Map<string, { value: unknown; set: (value: unknown) => void }>();
  visit(document, (_key, node, ancestors) => {
    if (!isMap(node) || !node.has("secure")) return;
    const keys = ancestors.flatMap((parent) => ("key" in parent ? [String(parent.key)] : []));
    found.set(keys.join("."), { value: node.get("secure"), set: (value) => node.set("secure", value) });
  });
  return found;
}

/** The sandbox makes up each copy's secrets, and those that the pull request leaves alone must not look changed. */
export function keepSecrets(files: Record<"base" | "head" | "baseCopy" | "headCopy", Document>): string {
  const [base, head, deployed] = [secureValues(files.base), secureValues(files.head), secureValues(files.baseCopy)];
  for (const [key, { set }] of secureValues(files.headCopy)) {
    if (base.has(key) && base.get(key)?.value === head.get(key)?.value) set(deployed.get(key)?.value);
  }
  return files.headCopy.toString({ lineWidth: 0 });
}

/** A sandbox matches acknowledgements by name alone, so only those that the pull request adds count. */
function addedLines(base: string, head: string): string {
  const old = new Set(base.split("\n"));
  return head
    .split("\n")
    .filter((line) => !old.has(line))
    .join("\n");
}

async function preview({ stack, base, head, policy }: Options): Promise<string> {
  const fileIn = (dir: string, name = stack): string => path.join(dir, `Pulumi.${name}.yaml`);
  const isNew = !existsSync(fileIn(base));
  const first = isNew ? head : base;
  const sandbox = await startSandbox({ project: first, stackFile: fileIn(first) });
  try {
    if (!isNew) {
      const { code } = await upInWorkflow((args, options) => sandbox.run("pulumi", args, options), ["--skip-preview"]);
      if (code !== 0)
        throw new SandboxError(`The base's ${stack} does not deploy, so there is nothing to compare with.`);
    }
    const dir = path.join(sandbox.dir, "..", "head");
    mirrorProject(head, dir);
    const headCopy = load(fileIn(sandbox.dir, await sandbox.addStack(fileIn(head))));
    const originals = { base: load(fileIn(first)), head: load(fileIn(head)) };
    writeFileSync(fileIn(dir), keepSecrets({ ...originals, baseCopy: load(fileIn(sandbox.dir)), headCopy }));

    const policies = policy ? ["--policy-pack", "policy", "--policy-pack-config", policy] : [];
    const args = ["preview", "--json", "--non-interactive", "--cwd", dir, "--stack", stack, ...policies];
    const { stdout, stderr } = await sandbox.run("pulumi", args, { env: { ...STREAMING, PWD: dir } });
    process.stderr.write(stderr);
    return stdout;
  } finally {
    await sandbox.stop();
  }
}

async function rehearse(): Promise<number> {
  const absolute = (dir: string): string => path.resolve(dir);
  const options = new Command("rehearse")
    .requiredOption("--stack <name>")
    .requiredOption("--base <dir>", "a checkout of the base, with its packages installed", absolute)
    .requiredOption("--head <dir>", "the same of the head", absolute)
    .requiredOption("--out <dir>", "where to save the preview for the comment")
    .option("--policy <file>", "the policy pack's config, in the head")
    .parse()
    .opts<Options>();
  const { stack, base, head, out } = options;
  const acknowledgedIn = (dir: string): string => textOf(path.join(dir, ACKNOWLEDGEMENTS));
  writeFileSync(path.join(out, REHEARSAL.preview), await preview(options));
  writeFileSync(path.join(out, REHEARSAL.acknowledged), addedLines(acknowledgedIn(base), acknowledgedIn(head)));
  const { markdown, passed } = reportRehearsal(stack, (name) => textOf(path.join(out, name)));
  console.log(markdown);
  return passed ? 0 : 1;
}

if (require.main === module) runCommand(rehearse);
