import type { Command } from "commander";
import { stackOption } from "../shared/flags";
import { onInterruption } from "../shared/interruption";
import { exitWithVerdict } from "../shared/monitor";
import { toReport, toTable } from "./check";
import { checkCluster, connectTo, edgeCertificates } from "./cluster";
import { checkDomain } from "./domain";
import { checkSite } from "./site";
import { readStack } from "./stack";

async function verify({ stack: name, json }: { stack?: string; json?: boolean }): Promise<boolean> {
  const stack = await readStack(name, process.env);
  const cluster = await connectTo(stack.kubeconfig);
  const signal = onInterruption("Interrupted. Removing what was made ...");
  if (!json) console.error(`Trying ${stack.url} and its cluster. This takes a minute or two.`);
  const [domain, site, inside] = await Promise.all([
    checkDomain(stack),
    edgeCertificates(cluster.kube).then((held) => checkSite(stack, held, signal)),
    checkCluster(cluster, stack, signal),
  ]);
  if (signal.aborted) throw new Error(`Nothing was judged. ${inside.at(-1)?.detail ?? ""}`);
  const report = toReport([...domain, ...site, ...inside]);
  console.log(json ? JSON.stringify(report, null, 2) : toTable(report));
  return report.ok;
}

export function define(command: Command): void {
  command
    .description(
      "Try a deployed stack as its users and their agents would. " +
        "Exits with 0 if no check fails, 1 if one does, and 2 if it cannot start or is interrupted.",
    )
    .addOption(stackOption())
    .option("--json", "print JSON in place of a table");
  exitWithVerdict(command, () => verify(command.opts()));
}
