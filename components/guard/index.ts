import type * as pulumi from "@pulumi/pulumi";
import type { Invariants } from "../../plan/invariants";
import { Step } from "../steps/step";

/** Refuses edits that a live stack cannot take. Whatever depends on it is not touched after a refusal. */
export class Guard extends Step<"Guard"> {
  constructor(name: string, args: { invariants: Invariants }, opts: pulumi.CustomResourceOptions = {}) {
    super("Guard", name, args, opts);
  }
}

/** The last resource, and so the first that `destroy` meets. While it is protected, nothing is deleted. */
export class Seal extends Step<"Seal"> {
  constructor(name: string, opts: pulumi.CustomResourceOptions) {
    super("Seal", name, {}, opts);
  }
}
