/** Who gains or loses access, from the stack output `access` before and after. */
import { z } from "zod";
import { at } from "./preview";

const grants = z.array(
  z.object({ who: z.string(), role: z.string(), expiry: z.string().optional(), generation: z.number().optional() }),
);
type Grant = z.output<typeof grants>[number];

const byHolder = (outputs: unknown) =>
  new Map(grants.safeParse(at(outputs, "access")).data?.map((grant) => [grant.who, grant]));

function describeChange(old: Grant | undefined, next: Grant | undefined): string[] {
  if (!next) return ["access is revoked"];
  const expiry = next.expiry ? ` (expiry ${next.expiry})` : "";
  if (!old) return [`gets the role ${next.role}${expiry}`];
  const isReissued = old.generation !== next.generation || old.expiry !== next.expiry;
  return [
    ...(old.role === next.role ? [] : [`goes from the role ${old.role} to ${next.role}`]),
    ...(isReissued ? [`gets a new kubeconfig${expiry}, and the old one is revoked`] : []),
  ];
}

export function accessChanges(before: unknown, after: unknown): { who: string; change: string }[] {
  const [old, next] = [byHolder(before), byHolder(after)];
  return [...new Set([...old.keys(), ...next.keys()])]
    .map((who) => ({ who, change: describeChange(old.get(who), next.get(who)).join("; ") }))
    .filter(({ change }) => change !== "");
}
