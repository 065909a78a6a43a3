/** What to say when the state has an object that the Hetzner project lacks. No advice here may drop a live object. */
import { commandLine } from "../../config/environment/invocation";
import type { HetznerApi } from "./api";
import { readInventory } from "./inventory";

export const ANOTHER_PROJECT =
  "The Hetzner token is of another project: that project has none of this stack's objects. Put the right token in " +
  "hcloud:token or HCLOUD_TOKEN, and do not run `pulumi refresh` until then. If you have deleted them all yourself, " +
  'follow "Start over" in docs/repair.md.';

export const anotherNetwork = (found: string, held: string): string =>
  `This stack's network has the id ${held}, but the token shows one of its name with the id ${found}. ${ANOTHER_PROJECT}`;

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
