import type { Command } from "commander";
import { z } from "zod";
import { hetznerAccess } from "../../config/environment/hetzner";
import { defaultName } from "../../config/parse";
import { HetznerApi } from "../../operations/hetzner/api";
import { projectName } from "../../config/stack-file/project";
import { stackOption } from "../shared/flags";
import { pulumi } from "../shared/pulumi";
import { dropCutNotes } from "./cut-notes";
import { mend } from "./mend";
import { stackStore } from "./stack";
import { sweep } from "./sweep";

const configValues = z.record(z.string(), z.object({ value: z.string().optional() }));

interface Options {
  stack?: string;
  dryRun?: boolean;
  sweep?: string;
  yes?: boolean;
}

async function repair({ stack, dryRun, sweep: swept, yes }: Options): Promise<void> {
  const { url } = z.object({ url: z.string() }).parse(JSON.parse(await pulumi(undefined, ["whoami", "--json"])));
  dropCutNotes(url, { dryRun, say: console.log });
  const config = configValues.parse(JSON.parse(await pulumi(stack, ["config", "--json", "--show-secrets"])));
  const api = new HetznerApi(hetznerAccess((key) => config[key]?.value));
  const common = { api, store: stackStore(stack), say: console.log };
  if (swept !== undefined) return sweep({ ...common, fleet: swept, dryRun: dryRun ?? !yes });

  // Not parsed: a state must be repairable whatever else is wrong with config.
  const own = (key: string) => config[`${projectName()}:${key}`]?.value?.trim().toLowerCase();
  const stackName = (await pulumi(stack, ["stack", "--show-name"])).trim().split("/").at(-1) ?? "";
  const fleet = own("name") ?? defaultName(projectName(), stackName);
  return mend({ ...common, fleet, hasRecords: Boolean(own("dns")), ownCluster: Boolean(own("cluster")), dryRun });
}

export function define(command: Command): void {
  command
    .description("Make the stack's state agree with Hetzner, after a killed run, a lost reply or a wrong refresh.")
    .addOption(stackOption())
    .option("--dry-run", "only show what would be done")
    .option("--sweep <name>", "instead, list the objects with this clawfleet:name that no state has")
    .option("-y, --yes", "with --sweep, delete them at Hetzner")
    .action(repair);
}
