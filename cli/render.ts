import { Command } from "commander";
import { readStackFile, replaceSecure, stackName } from "../config/stack-file";
import { declare, OFFLINE } from "./declare";
import { projectName, run, userPath } from "./project";

async function render(file: string): Promise<void> {
  const project = projectName();
  const config = {
    ...replaceSecure(readStackFile(userPath(file), project)),
    // Never sent anywhere.
    "hcloud:token": "0".repeat(64),
  };
  console.log(JSON.stringify(await declare({ project, stack: stackName(file), config }, OFFLINE), null, 2));
}

const command = new Command("npm run -s render --")
  .description("Print every resource that a stack would declare, as JSON, with no engine, account or network.")
  .argument("<file>", "a stack file, such as Pulumi.dev.yaml")
  .action(render);
run(() => command.parseAsync());
