import { commandLine } from "../../config/environment/invocation";
import { UNKNOWN, type StepLogic } from "../base/step";
import { readInventory } from "../hetzner/inventory";
import { ANOTHER_PROJECT, explainMissing } from "../hetzner/missing";

export interface SealInputs {
  /** By `objectKey`. */
  declared: Record<string, { id: string; urn: string }>;
  /** The keys of what Hetzner had when the program began. */
  existing: string[];
}

/** The network is called after its fleet. A stack on the user's own cluster has neither. */
const fleetOf = ({ declared }: SealInputs): string | undefined =>
  Object.keys(declared).flatMap((key) => /^Network (.+)-network$/.exec(key)?.[1] ?? [])[0];

/** Compares the state with Hetzner. It comes after every create, so it knows the ids, and before every delete. */
export const seal: StepLogic<SealInputs> = {
  incidental: ["declared", "existing"],
  refuse(olds, news, { hetzner }) {
    const { declared, existing } = news;
    const all = Object.entries(declared);
    const strays = all.filter(([key, { id }]) => id === UNKNOWN && existing.includes(key));
    if (strays.length > 0) {
      return (
        `Hetzner already has what this run would create: ${strays.map(([key]) => key).join(", ")}. Run ` +
        `\`${commandLine("repair")}\`, which takes them back if they are this stack's, and says what to do if not. ` +
        "To replace a node, use clawfleet:nodes and not --replace."
      );
    }
    // Without the founded marker, for one, a shrink would pass for a teardown and skip the drain.
    const gone = all.flatMap(([key, { id }]) => (id === olds?.declared[key]?.id && !existing.includes(key) ? key : []));
    return explainMissing(hetzner, fleetOf(news) ?? "", gone);
  },
  apply: () => Promise.resolve({}),

  // In another project every delete would find its object gone, and the state would forget what still bills.
  async remove(state, { hetzner }) {
    const fleet = fleetOf(state);
    if (fleet && (await readInventory(hetzner, fleet)).length === 0) throw new Error(ANOTHER_PROJECT);
  },
};
