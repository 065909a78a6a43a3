import type { Command } from "commander";
import { stackOption } from "../shared/flags";
import { exitWithVerdict } from "../shared/monitor";
import { readOutputs } from "../shared/outputs";
import { checkBackups } from "./backups";
import { gather, statusOutputs, type StatusOutputs } from "./gather";
import { judge } from "./judge";
import type { StateServer } from "./observation";
import { toText } from "./print";
import type { Report } from "./report";
import { readServers } from "./servers";
import { parseSeconds, untilHealthy } from "./wait";

async function look(outputs: StatusOutputs, servers: StateServer[]): Promise<Report> {
  const now = new Date();
  const observed = { ...(await gather(outputs)), servers };
  const kubeconfig = "unreachable" in observed.cluster ? undefined : outputs.kubeconfig;
  return judge(observed, now, outputs.backups && (await checkBackups(outputs.backups, kubeconfig, now)));
}

async function status({ stack, json, wait = 0 }: { stack?: string; json?: boolean; wait?: number }): Promise<boolean> {
  const outputs = await readOutputs(statusOutputs, stack);
  const servers = outputs.ownCluster ? [] : await readServers(stack);
  const report = await untilHealthy(() => look(outputs, servers), wait, console.error);
  console.log(json ? JSON.stringify(report, null, 2) : toText(report, new Date()));
  return report.healthy;
}

export function define(command: Command): void {
  command
    .description("Show a deployed stack's health. Exits with 0 if healthy, 1 if not, and 2 if it cannot tell.")
    .addOption(stackOption())
    .option("--json", "print JSON in place of tables")
    .option("--wait <seconds>", "look again until it is healthy, for at most this long", parseSeconds);
  exitWithVerdict(command, () => status(command.opts()));
}
