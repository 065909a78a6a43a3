/** What the backup commands read from a stack. None of it needs the cluster. */
import type { z } from "zod";
import { sourceOf } from "../../plan/services/backups";
import { findOutputs, stackOutputs } from "../shared/outputs";
import { readSections } from "../shared/stack-config";

const deployed = stackOutputs.pick({ kubeconfig: true, backups: true, recoveryKit: true, release: true }).required();
export type Deployed = z.output<typeof deployed>;

export const findDeployed = (stack?: string): Promise<Deployed | undefined> => findOutputs(deployed, stack);

export async function readDeployed(stack?: string): Promise<Deployed> {
  const found = await findDeployed(stack);
  if (!found)
    throw new Error("This stack takes no backups yet; set backups in its config, and run `pulumi up` to its end.");
  return found;
}

/** The bucket that a restore would read. It comes from config, since the stack may not be deployed yet. */
export async function configuredSource(stack?: string) {
  const { backups, restore } = await readSections(stack, "backups", "restore");
  if (!backups)
    throw new Error("backups is not set, so there is no bucket to look in; set its endpoint, bucket and keys.");
  return sourceOf(backups, restore);
}
