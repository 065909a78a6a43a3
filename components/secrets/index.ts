import * as pulumi from "@pulumi/pulumi";
import * as random from "@pulumi/random";
import { isAccountName, SECRET_NAMES, type SecretName } from "../../config/secrets";
import { eachOf } from "../../config/values";

export interface SecretsArgs {
  /** Values to use in place of generated ones. */
  supplied?: Partial<Record<SecretName, pulumi.Input<string>>>;
  /** Changing a secret's number generates it anew. @default 1 */
  generations?: Partial<Record<SecretName, number>>;
}

/** Every credential of ClawManager and its databases. */
export class Secrets extends pulumi.ComponentResource {
  readonly values: Record<SecretName, pulumi.Output<string>>;
  readonly adminPasswordHash: pulumi.Output<string>;
  /** Mixed into the checksums that restart pods, which more people can read than can read the secrets. */
  readonly salt: pulumi.Output<string>;

  constructor(name: string, args: SecretsArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super("clawfleet:index:Secrets", name, {}, opts);
    // Letters and digits pass unquoted through URLs, and through upstream's own shell lines.
    const generate = (id: string, length: number, generation = 1) =>
      new random.RandomPassword(
        `${name}-${id}`,
        { length, special: false, keepers: { generation: String(generation) } },
        { parent: this },
      );

    // Supplied ones too, so that taking a supplied value out of config brings the earlier one back.
    const generated = eachOf(SECRET_NAMES, (id) => generate(id, isAccountName(id) ? 20 : 40, args.generations?.[id]));
    this.values = eachOf(SECRET_NAMES, (id) => pulumi.secret(args.supplied?.[id] ?? generated[id].result));
    this.adminPasswordHash = generated["admin-password"].bcryptHash;
    this.salt = generate("salt", 40).result;
    this.registerOutputs({});
  }
}
