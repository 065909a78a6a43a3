import type { Command } from "commander";
import { userKeys } from "../../config/namespaces";
import { noticesAlone, openStackFile, stackName } from "../../config/stack-file";
import { declaredKeys, projectName } from "../../config/stack-file/project";
import { userPath } from "../../config/environment/invocation";
import { declare, OFFLINE } from "./declare";

async function render(file: string): Promise<void> {
  const project = projectName();
  const contents = openStackFile(userPath(file), project);
  for (const notice of noticesAlone(file, contents)) console.error(notice);
  const theirs = userKeys();
  const shared = Object.keys(declaredKeys())
    .filter((key) => !theirs.includes(key))
    .join(", ");
  if (shared) console.error(`Pulumi.yaml sets ${shared} for every stack. This command reads only ${file}.`);
  // The token is never sent anywhere.
  const config = { ...contents.config, "hcloud:token": "0".repeat(64) };
  console.log(JSON.stringify(await declare({ project, stack: stackName(file), config }, OFFLINE), null, 2));
}

export function define(command: Command): void {
  command
    .description("Print every resource that a stack would declare, as JSON, with no engine, account or network.")
    .argument("<file>", "a stack file, such as Pulumi.dev.yaml")
    .action(render);
}
