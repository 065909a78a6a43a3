// npm start: the whole job, with no account.
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import type { z } from "zod";
import { CONTAINERS_HELP, onSignal, runCommand } from "./command";
import { userProject } from "./project";
import { startSandbox, type Sandbox, type SandboxOptions } from "./sandbox";
import { deploymentList, nodeList, stackOutputs, summarise, unavailable, type Findings } from "./summary";
import { logToStderr, SandboxError } from "./system/log";
import { spawnOwned } from "./system/process";
import { quote } from "./system/shell";

/** Pulumi waits for the Deployments that it declares, but not for those that their controllers add. */
const SETTLE_MS = 30_000;

async function up({ dir, env }: Sandbox): Promise<void> {
  // Pulumi's interactive display would take over the keyboard, and answer Ctrl-C by waiting for its steps.
  const color = process.stdout.isTTY && !process.env.NO_COLOR ? "always" : "never";
  const args = ["up", "--yes", "--skip-preview", "--non-interactive", "--suppress-outputs", "--color", color];
  const stdio = ["ignore", "inherit", "inherit"] as const;
  const code = await spawnOwned("pulumi", args, { cwd: dir, env, detached: true, stdio: [...stdio] }, logToStderr)
    .exited;
  if (code !== 0) throw new SandboxError(`pulumi up failed with exit code ${code}.`);
}

async function inspect(sandbox: Sandbox): Promise<Findings> {
  const ask = async <Schema extends z.ZodType>(schema: Schema, command: string, ...args: string[]) => {
    const { code, stdout, stderr } = await sandbox.run(command, args);
    if (code !== 0) throw new SandboxError(`${command} ${args.join(" ")} failed: ${stderr.trim()}`);
    return schema.parse(JSON.parse(stdout));
  };
  const listDeployments = async () =>
    (await ask(deploymentList, "kubectl", "get", "deployments", "-A", "-o", "json")).items;

  const deadline = Date.now() + SETTLE_MS;
  let deployments = await listDeployments();
  while (unavailable(deployments).length > 0 && Date.now() < deadline) {
    await sleep(1000);
    deployments = await listDeployments();
  }
  const [nodes, outputs] = await Promise.all([
    ask(nodeList, "kubectl", "get", "nodes", "-o", "json"),
    ask(stackOutputs, "pulumi", "stack", "output", "--json", "--show-secrets"),
  ]);
  return {
    inventory: sandbox.hetzner.inventory(),
    nodes: nodes.items,
    deployments,
    outputs,
    real: Boolean(sandbox.containers),
  };
}

async function start({ stackFile, containers }: SandboxOptions): Promise<number> {
  const sandbox = await startSandbox({ ...userProject(stackFile), containers });
  try {
    await up(sandbox);
    const findings = await inspect(sandbox);
    console.log(`${summarise(findings)}\n`);
    const failed = unavailable(findings.deployments);
    if (failed.length > 0) throw new SandboxError(`These Deployments are not available: ${failed.join(", ")}`);
    if (findings.deployments.length === 0) throw new SandboxError("The cluster has no Deployments.");

    const kubectl = `${quote(path.join(sandbox.binDir, "kubectl"))} --kubeconfig ${quote(sandbox.cluster.kubeconfigPath)}`;
    console.log(`While the sandbox is up, reach its cluster from another terminal:\n  ${kubectl} get pods -A\n`);
    if (process.stdin.isTTY && process.stdout.isTTY) {
      console.log("Press Ctrl-C to stop the sandbox.");
      await new Promise(onSignal);
    } else {
      console.log("This is not a terminal, so the sandbox stops now.");
    }
    return 0;
  } finally {
    await sandbox.stop();
  }
}

export function define(command: Command): void {
  command
    .description("Runs `pulumi up` against a simulated Hetzner project, and shows the result.")
    .option("--stack-file <FILE>", "the stack file to deploy a copy of (default: Pulumi.dev.yaml)")
    .option("--containers", CONTAINERS_HELP)
    .showHelpAfterError()
    .action((options: SandboxOptions) => runCommand(() => start(options)));
}
