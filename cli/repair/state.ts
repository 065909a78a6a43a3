/** A stack's exported state, and the edits that `repair` makes to it. */
import { createHash } from "node:crypto";
import { z } from "zod";
import { SECRET, secretOf } from "../report/preview";

export const resource = z.looseObject({
  urn: z.string(),
  type: z.string(),
  id: z.string().optional(),
  inputs: z.record(z.string(), z.unknown()).default({}),
  outputs: z.record(z.string(), z.unknown()).optional(),
  dependencies: z.array(z.string()).optional(),
  propertyDependencies: z.record(z.string(), z.array(z.string()).nullable()).optional(),
});
export type Resource = z.output<typeof resource>;

export const exportedState = z.looseObject({
  deployment: z.looseObject({
    resources: z.array(resource).default([]),
    pending_operations: z.array(z.object({ type: z.string(), resource })).default([]),
  }),
});
export type State = z.output<typeof exportedState>;

export const isAtHetzner = ({ type }: Resource): boolean => type.startsWith("hcloud:");
const isInKubernetes = ({ type }: Resource): boolean => type.startsWith("kubernetes:");
export const kindOf = ({ type }: Resource): string => type.split(":").at(-1) ?? "";
export const labelOf = (one: Resource): string => `${kindOf(one)} ${one.urn.split("::").at(-1) ?? ""}`;

/**
 * The provider keeps user data as a hash, cannot read it back, and would replace a server whose inputs had another.
 * A preview hides the text, but any will do, since a server ignores changes to it.
 */
function userDataOf({ inputs }: Resource) {
  if (inputs.userData === undefined) return {};
  const given = inputs.userData === SECRET ? undefined : z.object({ plaintext: z.string() }).parse(inputs.userData);
  const text = given ? z.string().parse(JSON.parse(given.plaintext)) : "# not known\n";
  return {
    input: { userData: secretOf(text) },
    output: { userData: createHash("sha1").update(text).digest("base64") },
  };
}

/** Adds a resource as if its create had ended with this id. A refresh then has to fill in its outputs. */
export function record({ deployment: { resources } }: State, created: Resource, id: string): void {
  const present = (urns?: string[] | null) => urns?.filter((urn) => resources.some((one) => one.urn === urn)) ?? [];
  const byProperty = Object.entries(created.propertyDependencies ?? {}).map(
    ([key, urns]) => [key, present(urns)] as const,
  );
  const { input, output } = userDataOf(created);
  resources.push({
    ...created,
    id,
    inputs: { ...created.inputs, ...input },
    outputs: { ...created.inputs, ...output, id },
    // What it depends on may still be missing, and the next `up` writes these anew.
    dependencies: present(created.dependencies),
    propertyDependencies: Object.fromEntries(byProperty),
  });
}

/**
 * Ends the operations that a killed run left pending.
 * @returns the creates at Hetzner that were under way, the objects there that were being changed or deleted, and the
 * Kubernetes objects that were being deleted
 */
export function settle({ deployment }: State): Record<"creating" | "changing" | "deleting", Resource[]> {
  const [creating, changing, deleting]: [Resource[], Resource[], Resource[]] = [[], [], []];
  for (const { type: operation, resource: subject } of deployment.pending_operations.splice(0)) {
    const recorded = deployment.resources.findLast(({ urn }) => urn === subject.urn);
    if (operation === "creating") {
      // Everything else can be created again: Kubernetes objects are taken over, and steps repeat.
      if (isAtHetzner(subject) && !recorded) creating.push(subject);
    } else if (recorded && isAtHetzner(subject)) {
      changing.push(recorded);
    } else if (recorded && isInKubernetes(subject) && operation === "deleting") {
      deleting.push(recorded);
    } else if (recorded && (isInKubernetes(subject) || kindOf(subject) === "Member")) {
      // The state has the inputs from before, so an undo would look like no change. With this, the next `up` writes
      // the object again, or puts the node back in service. A refresh would not see the fields that the update added.
      recorded.initErrors = ["an earlier run was interrupted"];
    }
  }
  return { creating, changing, deleting };
}
