/** `npm start`: the whole job, with no account. */
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import type { z } from "zod";
import { cacheDir } from "../../config/environment/cache";
import { commandLine, userPath } from "../../config/environment/invocation";
import { onSignal, runCommand, withSandboxFlags, type SandboxFlags } from "../../sandbox/command";
import { userProject } from "../../sandbox/project";
import { startSandbox, type Sandbox } from "../../sandbox/sandbox";
import { SandboxError } from "../../sandbox/system/log";
import { quote } from "../../sandbox/system/shell";
import { logTo, upWithProgress } from "../progress";
import { endingOutputs, factsOf, passwordCommand } from "../progress/ending";
import { bulleted } from "../shared/table";
import { deploymentList, nodeList, summarise, unavailable, type Findings } from "./findings";

interface Flags extends SandboxFlags {
  log?: string;
}

/** Pulumi waits for the Deployments that it declares, but not for those that their controllers add. */
const SETTLE_MS = 30_000;

async function printedBy(sandbox: Sandbox, command: string, ...args: string[]): Promise<string> {
  const { code, stdout, stderr } = await sandbox.run(command, args);
  if (code !== 0) throw new SandboxError(`${command} ${args.join(" ")} failed: ${stderr.trim()}`);
  return stdout.trim();
}

async function inspect(sandbox: Sandbox): Promise<Findings> {
  const list = async <Item>(schema: z.ZodType<{ items: Item[] }>, kind: string) =>
    schema.parse(JSON.parse(await printedBy(sandbox, "kubectl", "get", kind, "-A", "-o", "json"))).items;

  const deadline = Date.now() + SETTLE_MS;
  let deployments = await list(deploymentList, "deployments");
  while (unavailable(deployments).length > 0 && Date.now() < deadline) {
    await sleep(1000);
    deployments = await list(deploymentList, "deployments");
  }
  const nodes = await list(nodeList, "nodes");
  return { inventory: sandbox.hetzner.inventory(), nodes, deployments, real: Boolean(sandbox.containers) };
}

async function ending(sandbox: Sandbox, staysUp: boolean): Promise<string> {
  const { stack, containers, binDir, cluster } = sandbox;
  const output = (...args: string[]) => printedBy(sandbox, "pulumi", "stack", "output", ...args);
  const outputs = endingOutputs.parse(JSON.parse(await output("--json")));
  const address = containers ? outputs.url : `${outputs.url}, which does not answer, since no container runs`;
  const login = containers
    ? `admin, with this sandbox's own password ${await output("adminPassword", "--show-secrets")}`
    : `admin; on a real stack, the password comes from \`${passwordCommand(stack)}\``;
  const kubectl = `${quote(path.join(binDir, "kubectl"))} --kubeconfig ${quote(cluster.kubeconfigPath)}`;
  const next = [
    staysUp
      ? `Look at the cluster from another terminal:\n    ${kubectl} get pods -A`
      : "Run this in a terminal, where the sandbox stays up and you can look at its cluster.",
    ...(containers ? [] : [`Open the site in a browser: \`${commandLine("start", "--containers")}\`, as root.`]),
    `Rehearse a change in a shell that has pulumi and kubectl: \`${commandLine("sandbox", "--", "bash")}\`.`,
    `Write a stack file of your own, to deploy for real: \`${commandLine("init", "NAME")}\`.`,
  ];
  const headline = `${stack} is deployed in the sandbox. Nothing was ordered, and nothing is billed.`;
  return [headline, "", ...factsOf(outputs, address, login), ...bulleted("Next:", next)].join("\n");
}

async function start(flags: Flags): Promise<number> {
  const sandbox = await startSandbox({ ...userProject(flags), containers: flags.containers });
  try {
    const log = flags.log === undefined ? path.join(cacheDir(), `start-${sandbox.stack}.log`) : userPath(flags.log);
    console.error(`\nDeploying ${sandbox.stack}. The full log is in ${log}\n`);
    const up = await upWithProgress((...call) => sandbox.run("pulumi", ...call), ["--skip-preview"], logTo(log));
    if (up.code !== 0) throw new SandboxError(`${sandbox.stack} is not deployed. The full log is in ${log}`);

    const findings = await inspect(sandbox);
    console.log(`\n${summarise(findings)}\n`);
    const failed = unavailable(findings.deployments);
    if (failed.length > 0) throw new SandboxError(`These Deployments are not available: ${failed.join(", ")}`);
    if (findings.deployments.length === 0) throw new SandboxError("The cluster has no Deployments.");

    const staysUp = process.stdin.isTTY && process.stdout.isTTY;
    console.log(`${await ending(sandbox, staysUp)}\n`);
    console.log(staysUp ? "Press Ctrl-C to stop the sandbox." : "This is not a terminal, so the sandbox stops now.");
    if (staysUp) await new Promise(onSignal);
    return 0;
  } finally {
    await sandbox.stop();
  }
}

export function define(command: Command): void {
  withSandboxFlags(command)
    .description("Deploy a stack to a simulated Hetzner project, and show the result.")
    .option("--log <file>", "where to write every step and message (default: a file in the cache)")
    .action((flags: Flags) => runCommand(() => start(flags)));
}
