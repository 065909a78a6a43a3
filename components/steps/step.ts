import { existsSync, realpathSync } from "node:fs";
import path from "node:path";
import * as pulumi from "@pulumi/pulumi";
import type { HetznerAccess } from "../../config/hetzner";
import type { StepLogic } from "./logic";
import type { StepKind, STEPS } from "./provider";

type Parts<Kind extends StepKind> =
  (typeof STEPS)[Kind] extends StepLogic<infer Inputs, infer Outputs> ? { inputs: Inputs; outputs: Outputs } : never;
type AsInputs<T> = { [Key in keyof T]: pulumi.Input<T[Key] | AsInputs<T[Key]>> };

/**
 * The dynamic provider's code as it goes into state: a pointer to ours. A serialised closure would freeze today's
 * logic there, and a delete would run it long after we had fixed it.
 */
function stub(kind: StepKind): string {
  const project = existsSync("package.json") ? path.dirname(realpathSync("package.json")) : process.cwd();
  const entry = path.relative(project, path.join(__dirname, "provider")).replaceAll(path.sep, "/");
  const compiler = `if (!require.extensions[".ts"]) require("ts-node").register({ transpileOnly: true });`;
  return [
    ...(__filename.endsWith(".ts") ? [compiler] : []),
    `exports.handler = () => require(require("path").resolve(${JSON.stringify(entry)})).provider("${kind}");`,
  ].join("\n");
}

/** A resource that waits for, checks or does something that no provider has a resource for. */
export class Step<Kind extends StepKind> extends pulumi.CustomResource {
  /** @param outputs the names of the outputs that the caller will read */
  constructor(
    kind: Kind,
    name: string,
    inputs: AsInputs<Parts<Kind>["inputs"]>,
    opts: pulumi.CustomResourceOptions,
    outputs: (keyof Parts<Kind>["outputs"])[] = [],
  ) {
    const props = { ...Object.fromEntries(outputs.map((key) => [key, undefined])), ...inputs, __provider: stub(kind) };
    super(`pulumi-nodejs:dynamic/clawfleet:${kind}`, name, props, {
      additionalSecretOutputs: ["kubeconfig"],
      ...opts,
    });
  }

  output<Key extends keyof Parts<Kind>["outputs"]>(key: Key): pulumi.Output<Parts<Kind>["outputs"][Key]> {
    return Reflect.get(this, key) as pulumi.Output<Parts<Kind>["outputs"][Key]>;
  }
}

/** Steps also run under Pulumi's default dynamic provider, but that one copies the stack's whole config into state. */
export class StepProvider extends pulumi.ProviderResource {
  constructor(name: string, { token, endpoint }: Partial<HetznerAccess>, opts?: pulumi.ResourceOptions) {
    super("pulumi-nodejs", name, { "hcloud:token": token && pulumi.secret(token), "hcloud:endpoint": endpoint }, opts);
  }
}
