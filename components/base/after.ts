import * as pulumi from "@pulumi/pulumi";

/**
 * A parent whose children come after `dependsOn`. For the places where many dependencies meet: to refuse a protected
 * `destroy`, the engine walks every path through the dependencies, which took minutes, but each parent only once.
 */
export class After extends pulumi.ComponentResource {
  constructor(name: string, opts: Required<Pick<pulumi.ResourceOptions, "parent" | "dependsOn">>) {
    super("clawfleet:index:After", name, {}, opts);
    this.registerOutputs({});
  }
}
