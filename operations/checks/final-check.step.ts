import { commandLine } from "../../config/environment/invocation";
import { ANOTHER_PROJECT } from "../../plan/checks/another-project";
import { UNKNOWN, type StepLogic } from "../base/step";
import { describeError } from "../base/wait";
import { readInventory } from "../hetzner/inventory";
import { explainMissing } from "../hetzner/missing";
import { leave } from "../nodes/leave";
import type { Leaver } from "../nodes/member.step";

export interface FinalCheckInputs {
  /** By `objectKey`. */
  declared: Record<string, { id: string; urn: string }>;
  /** The keys of what Hetzner had when the program began. */
  existing: string[];
  /** The nodes that are to leave, in a run which finds that one of them has no Member to take it out. */
  leavers?: Omit<Leaver, "kubeconfig">[];
  /** Given with `leavers`. */
  kubeconfig?: string;
}

/** The network is called after its fleet. A stack on the user's own cluster has neither. */
const fleetOf = ({ declared }: FinalCheckInputs): string | undefined =>
  Object.keys(declared).flatMap((key) => /^Network (.+)-network$/.exec(key)?.[1] ?? [])[0];

/** Compares the state with Hetzner. It comes after every create, so it knows the ids, and before every delete. */
export const finalCheck: StepLogic<FinalCheckInputs> = {
  incidental: ["declared", "existing", "kubeconfig"],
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

  // All of them together, since a node that is up waits for those that are down. Their Members then find them gone.
  async apply({ leavers = [], kubeconfig = "" }, _olds, { hetzner }) {
    const results = await Promise.allSettled(leavers.map((one) => leave(hetzner, { ...one, kubeconfig })));
    const failures = results.flatMap((result) => (result.status === "rejected" ? describeError(result.reason) : []));
    if (failures.length > 0) throw new Error(failures.join("\n"));
    return {};
  },

  // In another project every delete would find its object gone, and the state would forget what still bills.
  async remove(state, { hetzner }) {
    const fleet = fleetOf(state);
    if (!fleet) return;
    // By id, since that project may have a stack of the same name.
    const found = await readInventory(hetzner, fleet);
    if (!found.some(({ key, id }) => state.declared[key]?.id === id)) throw new Error(ANOTHER_PROJECT);
  },
};
