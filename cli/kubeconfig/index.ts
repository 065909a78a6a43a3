import { Option, type Command } from "commander";
import { stackOption } from "../shared/flags";
import { pulumi } from "../shared/pulumi";
import { choose, kubeconfigsIn, type Choice } from "./choose";

async function print(name: string | undefined, { stack, ...flags }: Choice & { stack?: string }): Promise<void> {
  const state = await pulumi(stack, ["stack", "export", "--show-secrets"]);
  const { kubeconfig, note } = choose(kubeconfigsIn(state), { name, ...flags });
  process.stdout.write(kubeconfig);
  console.error(note);
}

export function define(command: Command): void {
  command
    .description("Print a kubeconfig that the stack has issued. It also works after an `up` that failed.")
    .argument("[name]", "a name in access.operators")
    .addOption(stackOption())
    .addOption(new Option("--oidc", "print the one for single sign-on, which holds no secret").conflicts("admin"))
    .option("--admin", "print the stack's own, which is also its output `kubeconfig`")
    .action(print);
}
