import type * as pulumi from "@pulumi/pulumi";
import type { FleetPlan } from "../../plan/fleet";
import { objectKey } from "../../plan/fleet/project";
import { LABELS } from "../../plan/names/labels";

/** Hetzner objects, by `objectKey`. */
export type HetznerObjects = Record<string, pulumi.CustomResource>;

/** What every part of a Fleet needs to name and place its resources. */
export interface FleetScope {
  /** The component's name, with which its children's begin. */
  prefix: string;
  parent: pulumi.Resource;
  plan: FleetPlan;
  objects: HetznerObjects;
  /** What an object waits for if it refers to no other: the proof that this is the stack's project. */
  inOwnProject?: pulumi.Input<pulumi.Resource>;
}

/**
 * Records an object that Hetzner would refuse to create twice, for the final check.
 * @param suffix must hold every setting whose edit replaces the object, or that check would take the replacement for an
 * object that Hetzner already has
 */
export function track<T extends pulumi.CustomResource>(
  scope: FleetScope,
  kind: string,
  suffix: string,
  resource: T,
): T {
  scope.objects[objectKey(kind, identity(scope, suffix).name)] = resource;
  return resource;
}

/** The name and labels at Hetzner, which keep two stacks in one project apart. */
export function identity({ plan }: Pick<FleetScope, "plan">, suffix: string, labels: Record<string, string> = {}) {
  return { name: `${plan.name}-${suffix}`, labels: { [LABELS.cluster]: plan.name, ...labels } };
}

/** Hetzner resources have text ids but refer to each other by number. */
export const numericId = (resource: pulumi.CustomResource): pulumi.Output<number> => resource.id.apply(Number);
