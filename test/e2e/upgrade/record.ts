/** Deploys a stack file in a sandbox, and keeps the result for the upgrade test. */
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, realpathSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import path from "node:path";
import { Command } from "commander";
import { userPath } from "../../../config/environment/invocation";
import { readStackFile } from "../../../config/stack-file";
import { fromJson, isRecord } from "../../../config/values";
import { runCommand } from "../../../sandbox/command";
import type { Hetzner } from "../../../sandbox/hetzner";
import { startSandbox, type Sandbox } from "../../../sandbox/sandbox";
import { SandboxError } from "../../../sandbox/system/log";
import { CHECKOUT } from "../../../sandbox/system/paths";
import { removeOnExit } from "../../../sandbox/system/watchdog";
import { referencePath } from "../reference";
import { RECORDINGS, save, STACK_FILE, trimmed, type Recording } from "./recording";

const COLLECTIONS = "servers networks load_balancers volumes firewalls placement_groups ssh_keys primary_ips zones";

async function listAll({ endpoint, token }: Hetzner): Promise<Recording["hetzner"]> {
  const all: Recording["hetzner"] = {};
  for (const kind of COLLECTIONS.split(" ")) {
    for (let page = 1; page === 1 || all[kind]?.length === (page - 1) * 50; page++) {
      const reply = await fetch(`${endpoint}/${kind}?per_page=50&page=${page}`, {
        headers: { Authorization: `Bearer ${token}` },
      });
      if (!reply.ok) throw new SandboxError(`The simulator cannot list ${kind}: ${await reply.text()}`);
      (all[kind] ??= []).push(...(((await reply.json()) as Recording["hetzner"])[kind] ?? []));
    }
  }
  return all;
}

async function deploy(sandbox: Sandbox, stackFile: string): Promise<Recording> {
  const dns = fromJson(readStackFile(stackFile, "clawfleet")["clawfleet:dns"]);
  if (isRecord(dns)) sandbox.hetzner.addZone(String(dns.zone));
  const options = { env: { PULUMI_SKIP_CHECKPOINTS: "true" }, onOutput: (text: string) => process.stderr.write(text) };
  const up = await sandbox.run("pulumi", ["up", "--yes", "--skip-preview", "--suppress-outputs"], options);
  if (up.code !== 0) throw new SandboxError("pulumi up failed, so nothing is recorded.");
  const { stdout } = await sandbox.run("pulumi", ["stack", "export", "--show-secrets"]);
  const { version, deployment } = JSON.parse(stdout) as Recording["state"];
  return {
    state: { version, deployment: { resources: deployment.resources.map(trimmed) } },
    hetzner: await listAll(sandbox.hetzner),
  };
}

const program = new Command("npm run record --")
  .description("Deploy a stack file in a sandbox, and keep its state for the upgrade test of every later release.")
  .argument("<name>", "of the recording's directory: the release, such as 0.2.0")
  .argument("<stack-file>", "with as many features as can be on together", userPath)
  .option("--project <dir>", "a checkout of the release, with its packages installed (default: this one)", userPath);

runCommand(async () => {
  const { project = CHECKOUT } = program.parse().opts<{ project?: string }>();
  const [name, stackFile] = program.processedArgs as [string, string];
  const dir = path.join(RECORDINGS, name);
  if (!/^\w[\w.-]*$/.test(name)) throw new SandboxError(`"${name}" cannot name a directory; use a version.`);
  if (existsSync(dir)) throw new SandboxError(`${name} is recorded already, and a release's recording never changes.`);
  if (!existsSync(stackFile)) throw new SandboxError(`There is no stack file ${stackFile}.`);

  // A stack is named after its file.
  const copy = path.join(mkdtempSync(path.join(tmpdir(), "clawfleet-record-")), STACK_FILE);
  removeOnExit(path.dirname(copy));
  copyFileSync(stackFile, copy);
  process.env.LONGHORN_MANIFEST ??= referencePath("longhorn-v1.12.0.yaml");
  const sandbox = await startSandbox({ project, stackFile: copy });
  try {
    const recording = await deploy(sandbox, copy);
    const local = [realpathSync(project), path.dirname(sandbox.dir), path.join(homedir(), ".cache")];
    const text = JSON.stringify(recording);
    const leaked = [...local, process.env.LONGHORN_MANIFEST].find((place) => text.includes(place));
    if (leaked) throw new SandboxError(`The state holds ${leaked}, which other machines do not have.`);
    mkdirSync(dir, { recursive: true });
    copyFileSync(copy, path.join(dir, STACK_FILE));
    save(dir, recording);
    console.log(
      `Recorded ${recording.state.deployment.resources.length} resources in ${path.relative(CHECKOUT, dir)}.`,
    );
    return 0;
  } finally {
    await sandbox.stop();
  }
});
