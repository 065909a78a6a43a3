import type * as pulumi from "@pulumi/pulumi";
import type { Invariants } from "../../plan/invariants";
import type { LiveFleet } from "../../plan/project";
import type { HetznerObjects } from "../fleet/scope";
import { Step } from "../steps/step";

/** Refuses edits that a live stack cannot take. Whatever depends on it is not touched after a refusal. */
export class Guard extends Step<"Guard"> {
  constructor(name: string, args: { invariants: Invariants }, opts: pulumi.CustomResourceOptions = {}) {
    super("Guard", name, args, opts);
  }
}

export interface SealArgs {
  live: LiveFleet;
  declared: HetznerObjects;
}

/** The last resource, and so the first that `destroy` meets. While it is protected, nothing is deleted. */
export class Seal extends Step<"Seal"> {
  constructor(name: string, { live, declared }: SealArgs, opts: pulumi.CustomResourceOptions) {
    const ids = Object.entries(declared).map(([key, { id, urn }]) => [key, { id, urn }] as const);
    super("Seal", name, { declared: Object.fromEntries(ids), existing: live.objects }, opts);
  }
}
