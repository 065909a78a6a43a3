import { commandLine } from "../../config/invocation";
import { deletedByHand } from "../hetzner/servers";
import { UNKNOWN, type StepLogic } from "../steps/logic";

interface SealInputs {
  /** By `objectKey`. */
  declared: Record<string, { id: string; urn: string }>;
  /** The keys of what Hetzner had when the program began. */
  existing: string[];
}

/** Compares the state with Hetzner. It comes after every create, so it knows the ids, and before every delete. */
export const seal: StepLogic<SealInputs> = {
  incidental: ["declared", "existing"],
  refuse(olds, { declared, existing }) {
    const all = Object.entries(declared);
    const strays = all.filter(([key, { id }]) => id === UNKNOWN && existing.includes(key));
    if (strays.length > 0) {
      return (
        `Hetzner already has what this run would create: ${strays.map(([key]) => key).join(", ")}. After an ` +
        `interrupted \`up\`, run \`${commandLine("repair")}\`. If another stack owns them, give this one another clawfleet:name. ` +
        "To replace a node, use clawfleet:nodes and not --replace."
      );
    }
    // Without the founded marker, for one, a shrink would pass for a teardown and skip the drain.
    const gone = all.filter(([key, { id }]) => id === olds?.declared[key]?.id && !existing.includes(key));
    return gone.length > 0 ? deletedByHand(gone.map(([name, { urn }]) => ({ name, urn }))) : undefined;
  },
  apply: () => Promise.resolve({}),
};
