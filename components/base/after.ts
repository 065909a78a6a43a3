import * as pulumi from "@pulumi/pulumi";

/**
 * A parent whose children wait for `dependsOn`. Use it where many dependencies meet. To refuse a protected `destroy`,
 * the engine walks every path through the dependencies, which can take minutes, but it visits each parent only once.
 */
export class After extends pulumi.ComponentResource {
  constructor(name: string, opts: Required<Pick<pulumi.ResourceOptions, "parent" | "dependsOn">>) {
    super("clawfleet:index:After", name, {}, opts);
    this.registerOutputs({});
  }
}
