import { Command } from "commander";
import { readStackFile, replaceSecure, stackNameOf } from "../config/stack-file";
import { cachedManifest } from "../plan/longhorn-manifest";
import { emptyProject } from "../plan/project";
import { declare } from "./declare";
import { projectName, run, userPath } from "./project";

function manifestAtHand(version: string): Promise<string | undefined> {
  const file = cachedManifest(version);
  if (!file) console.error("Longhorn's own objects are left out: set LONGHORN_MANIFEST to a copy of its manifest.");
  return Promise.resolve(file);
}

async function render(file: string): Promise<void> {
  const project = projectName();
  const config = {
    ...replaceSecure(readStackFile(userPath(file), project)),
    // Never sent anywhere.
    "hcloud:token": "0".repeat(64),
  };
  const outside = { surveyProject: () => Promise.resolve(emptyProject()), fetchManifest: manifestAtHand };
  console.log(JSON.stringify(await declare({ project, stack: stackNameOf(file), config }, outside), null, 2));
}

const command = new Command("npm run -s render --")
  .description("Print every resource that a stack would declare, as JSON, with no engine, account or network.")
  .argument("<file>", "a stack file, such as Pulumi.dev.yaml")
  .action(render);
run(() => command.parseAsync());
