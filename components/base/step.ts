import { existsSync, realpathSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import * as pulumi from "@pulumi/pulumi";
import type { HetznerAccess } from "../../config/environment/hetzner";
import type { StepLogic } from "../../operations/base/step";
import type { StepKind, STEPS } from "../../operations/provider";

type Parts<Kind extends StepKind> =
  (typeof STEPS)[Kind] extends StepLogic<infer Inputs, infer Outputs> ? { inputs: Inputs; outputs: Outputs } : never;
type AsInputs<T> = { [Key in keyof T]: pulumi.Input<T[Key] | AsInputs<T[Key]>> };

const PROVIDER = path.join(__dirname, "../steps/provider");
const EXPORTED = "clawfleet/steps";
const TYPE = "pulumi-nodejs:dynamic/clawfleet";
const NO_PROVIDER =
  "This step has no StepProvider, so Pulumi copies the stack's whole config into its state. " +
  "Pass one in the `providers` option of its component.";

/** The StepProvider that a resource's children inherit, if any. */
export const stepProviderOf = (resource: pulumi.Resource) => resource.getProvider(`${TYPE}:Step`);

/** Whether the project finds this very copy by the package's name, which holds wherever a package manager puts it. */
function isInstalled(): boolean {
  try {
    return createRequire(path.resolve("index.js")).resolve(EXPORTED) === require.resolve(PROVIDER);
  } catch {
    return false;
  }
}

/**
 * A JavaScript expression that locates one of our files. No absolute path may be in state, which other machines use
 * too.
 */
function located(file: string): string {
  const project = existsSync("package.json") ? path.dirname(realpathSync("package.json")) : process.cwd();
  return `require("path").resolve(${JSON.stringify(path.relative(project, file).replaceAll(path.sep, "/"))})`;
}

/**
 * The dynamic provider's code as it goes into state: a pointer to ours. A serialised closure would freeze today's
 * logic there, and a delete would run it long after we had fixed it.
 */
function stub(kind: StepKind): string {
  const entry = isInstalled() ? `require.resolve("${EXPORTED}", { paths: [process.cwd()] })` : located(PROVIDER);
  const compiler = `if (!require.extensions[".ts"]) require(${located(path.join(__dirname, "../../cli/register.cjs"))});`;
  return [
    ...(__filename.endsWith(".ts") ? [compiler] : []),
    `exports.handler = () => require(${entry}).provider("${kind}");`,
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
    super(`${TYPE}:${kind}`, name, props, { additionalSecretOutputs: ["kubeconfig"], ...opts });
    if (!opts.provider && !(opts.parent && stepProviderOf(opts.parent))) void pulumi.log.warn(NO_PROVIDER, this);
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
