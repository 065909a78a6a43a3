import { Command } from "commander";
import { z } from "zod";
import { HetznerApi } from "../components/hetzner/api";
import { hetznerAccess } from "../config/hetzner";
import { run } from "./project";
import { pulumi } from "./pulumi";
import { findId } from "./repair/lookup";
import { exportedState, settle } from "./repair/state";

const configValues = z.record(z.string(), z.object({ value: z.string().optional() }));

async function repair({ stack }: { stack?: string }): Promise<void> {
  // The secrets pass only through pipes, and the import encrypts them again.
  const state = exportedState.parse(JSON.parse(await pulumi(stack, ["stack", "export", "--show-secrets"])));
  if (state.deployment.pending_operations.length === 0) {
    console.log("Nothing was left pending; run `pulumi up`.");
    return;
  }
  const config = configValues.parse(JSON.parse(await pulumi(stack, ["config", "--json", "--show-secrets"])));
  const api = new HetznerApi(hetznerAccess((key) => config[key]?.value));
  const settled = await settle(state, (created) => findId(api, created));
  await pulumi(stack, ["stack", "import"], JSON.stringify(settled.state));
  // Targeted, since a whole refresh fails while the cluster is down.
  const targets = settled.refresh.flatMap((urn) => ["--target", urn]);
  if (targets.length > 0) await pulumi(stack, ["refresh", "--yes", "--skip-preview", ...targets]);
  console.log([...settled.notes, "The state is whole again; run `pulumi up` or `pulumi destroy`."].join("\n"));
}

const command = new Command("npm run repair --")
  .description(
    "After a killed `pulumi up` and `pulumi cancel`, record what that run made at Hetzner. Changes only the state.",
  )
  .option("-s, --stack <name>", "by default the selected one")
  .action(repair);
run(() => command.parseAsync());
