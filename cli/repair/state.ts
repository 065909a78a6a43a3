/** Settles the operations that a killed `up` left pending in a stack's state. */
import { createHash } from "node:crypto";
import { z } from "zod";

const resource = z.looseObject({
  urn: z.string(),
  type: z.string(),
  id: z.string().optional(),
  inputs: z.record(z.string(), z.unknown()).default({}),
});
export type Resource = z.output<typeof resource>;

export const exportedState = z.looseObject({
  deployment: z.looseObject({
    resources: z.array(resource).default([]),
    pending_operations: z.array(z.object({ type: z.string(), resource })).default([]),
  }),
});
export type State = z.output<typeof exportedState>;

export interface Settlement {
  state: State;
  /** The URNs whose truth is at Hetzner. */
  refresh: string[];
  /** For the operator. */
  notes: string[];
}

const isAtHetzner = ({ type }: Resource): boolean => type.startsWith("hcloud:");
const label = ({ urn, type }: Resource): string => `${type.split(":").at(-1) ?? ""} ${urn.split("::").at(-1) ?? ""}`;

/** The provider keeps user data as a hash, cannot read it back, and would replace a server that had anything else. */
function recordedUserData({ inputs }: Resource): { userData?: string } {
  const secret = z.object({ plaintext: z.string() }).safeParse(inputs.userData).data;
  const text = secret && z.string().parse(JSON.parse(secret.plaintext));
  return text === undefined ? {} : { userData: createHash("sha1").update(text).digest("base64") };
}

/** @param findId the id of what a create made at Hetzner, if it got that far */
export async function settle(
  before: State,
  findId: (created: Resource) => Promise<string | undefined>,
): Promise<Settlement> {
  const state = structuredClone(before);
  const { resources, pending_operations: pending } = state.deployment;
  const refresh: string[] = [];
  const notes: string[] = [];
  for (const { type: operation, resource: subject } of pending) {
    const { urn } = subject;
    const recorded = resources.findLast((other) => other.urn === urn);
    if (operation === "creating") {
      // Everything else can be created again: Kubernetes objects are taken over, and steps repeat.
      const id = isAtHetzner(subject) && !recorded ? await findId(subject) : undefined;
      if (id === undefined) continue;
      resources.push({ ...subject, id, outputs: { ...subject.inputs, ...recordedUserData(subject), id } });
      refresh.push(urn);
      notes.push(`${label(subject)} was created, and is now in the state.`);
    } else if (recorded && isAtHetzner(subject)) {
      refresh.push(urn);
      notes.push(`${label(subject)} was being changed or deleted, and is read again.`);
    } else if (recorded && subject.type.endsWith(":Member")) {
      // Has the next `up` put the node back in service, should config have it again by then.
      recorded.initErrors = ["an earlier run was interrupted"];
    }
  }
  state.deployment.pending_operations = [];
  return { state, refresh, notes };
}
