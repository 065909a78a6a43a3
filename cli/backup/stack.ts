/** What the backup commands read from a stack. None of it needs the cluster. */
import { z } from "zod";
import { fromJson } from "../../config/values";
import { kitContent } from "../../operations/backups/kit";
import { backupsOutput } from "../../operations/backups/output";
import { sourceOf } from "../../plan/services/backups";
import { pulumi } from "../shared/pulumi";
import { readSections } from "../shared/stack-config";

const deployed = z.object({
  kubeconfig: z.string(),
  backups: backupsOutput,
  recoveryKit: kitContent,
  release: z.object({ images: z.object({ shell: z.string() }) }),
});
export type Deployed = z.output<typeof deployed>;

export async function findDeployed(stack?: string): Promise<Deployed | undefined> {
  return deployed.safeParse(fromJson(await pulumi(stack, ["stack", "output", "--json", "--show-secrets"]))).data;
}

export async function readDeployed(stack?: string): Promise<Deployed> {
  const found = await findDeployed(stack);
  if (!found)
    throw new Error("This stack takes no backups yet; set backups in its config, and run `pulumi up` to its end.");
  return found;
}

/** From config, for a stack that does not exist yet: the bucket that a restore would read. */
export async function configuredSource(stack?: string) {
  const { backups, restore } = await readSections(stack, "backups", "restore");
  if (!backups)
    throw new Error("backups is not set, so there is no bucket to look in; set its endpoint, bucket and keys.");
  return sourceOf(backups, restore);
}
