/** What to say when the state has an object that the Hetzner project lacks. No advice here may drop a live object. */
import { commandLine } from "../../config/environment/invocation";
import { ANOTHER_PROJECT } from "../../plan/checks/another-project";
import type { HetznerApi } from "./api";
import { readInventory } from "./inventory";

export const deletedByHand = (names: string[]): string =>
  `In the stack's state but no longer at Hetzner: ${names.join(", ")}. ` +
  `Run \`${commandLine("repair")}\`, then \`pulumi up\` again.`;

/**
 * Explains why objects are missing, if they still are. It reads Hetzner again, since this run may have made them after
 * the program's own look-up.
 * @param keys as `objectKey` gives them
 */
export async function explainMissing(api: HetznerApi, fleet: string, keys: string[]): Promise<string | undefined> {
  if (keys.length === 0) return undefined;
  const found = await readInventory(api, fleet);
  if (found.length === 0) return ANOTHER_PROJECT;
  const gone = keys.filter((key) => !found.some((object) => object.key === key));
  return gone.length > 0 ? deletedByHand(gone) : undefined;
}
