/** Compares a stack's state with the objects at Hetzner that carry its name. */
import { COLLECTIONS, type FoundObject } from "../../operations/hetzner/inventory";
import { isAtHetzner, kindOf, type Resource } from "./state";

/** The provider's ids for the parts of other objects. Attachments and targets are not here: they can be made twice. */
const PART_IDS: Record<string, ((inputs: Resource["inputs"]) => unknown[]) | undefined> = {
  NetworkSubnet: ({ networkId, ipRange }) => [networkId, "-", ipRange],
  NetworkRoute: ({ networkId, destination }) => [networkId, "-", destination],
  LoadBalancerService: ({ loadBalancerId, listenPort }) => [loadBalancerId, "__", listenPort],
};

const isListed = (one: Resource): boolean =>
  isAtHetzner(one) && (kindOf(one) in COLLECTIONS || kindOf(one) in PART_IDS);

export const stands = (one: Resource, { kind, id }: FoundObject): boolean =>
  isAtHetzner(one) && kindOf(one) === kind && one.id === id;

/** The object that a create of this resource would make a second time. */
export function twinOf(declared: Resource, found: FoundObject[]): FoundObject | undefined {
  const id = PART_IDS[kindOf(declared)]?.(declared.inputs).join("");
  return found.find(
    (one) => one.kind === kindOf(declared) && (one.own ? one.own.name === declared.inputs.name : one.id === id),
  );
}

/** At Hetzner but not in the state. The CSI driver's volumes never are. */
export const strays = (resources: Resource[], found: FoundObject[]): FoundObject[] =>
  found.filter((one) => one.own?.labels["managed-by"] !== "csi-driver" && !resources.some((held) => stands(held, one)));

/** In the state but not at Hetzner. */
export const vanished = (resources: Resource[], found: FoundObject[]): Resource[] =>
  resources.filter((held) => isListed(held) && !found.some((one) => stands(held, one)));

export type Owner = "this stack" | "another stack" | "another project";

/**
 * Two stacks may have been given one name, so the label proves nothing. The placeholder SSH key does, since only the
 * state that made it has its private half, which no refresh drops. Without that key, the network's id decides.
 * @param creating what a killed run was making, which may be all that there is
 */
export function ownerOf(resources: Resource[], found: FoundObject[], creating: Resource[] = []): Owner {
  const held = resources.filter(isListed);
  const holds = (one: FoundObject) => held.some((recorded) => stands(recorded, one));
  const publicKey = found.find(({ kind }) => kind === "SshKey")?.own?.publicKey?.trim();
  const isOurs = publicKey
    ? resources.some(({ outputs }) => String(outputs?.publicKeyOpenssh).trim() === publicKey)
    : found.some((one) => one.kind === "Network" && holds(one));
  if (isOurs) return "this stack";
  if (held.length > 0 && !found.some(holds)) return "another project";
  const made = creating.map((one) => twinOf(one, found));
  return !publicKey && found.every((one) => holds(one) || made.includes(one)) ? "this stack" : "another stack";
}
