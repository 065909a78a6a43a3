import * as pulumi from "@pulumi/pulumi";
import * as random from "@pulumi/random";
import { isAccountName, SECRET_NAMES, type SecretName } from "../../config/schema/secrets";
import { eachOf } from "../../config/values";
import { Step } from "../base/step";
import { checksum } from "../kubernetes/env";

export interface SecretsArgs {
  /** Values to use in place of generated ones. */
  supplied?: Partial<Record<SecretName | "auth-config-key", pulumi.Input<string>>>;
  /** Changing a secret's number generates it anew. @default 1 */
  generations?: Partial<Record<SecretName, number>>;
  /** Another stack's `all`. Each stands in for the generated one until that is generated anew. */
  inherited?: pulumi.Input<Record<string, string>>;
  /** Whether to make a key for volumes. */
  encrypted?: boolean;
}

/** Every credential of ClawManager and its databases. */
export class Secrets extends pulumi.ComponentResource {
  readonly values: Record<SecretName, pulumi.Output<string>>;
  readonly adminPasswordHash: pulumi.Output<string>;
  /** The key that encrypts every volume and its backups. It never changes. */
  readonly volumeKey: pulumi.Output<string> | undefined;
  /** The key with which ClawManager encrypts the LDAP password in its database. It never changes. */
  readonly authConfigKey: pulumi.Output<string>;
  /** All the secrets by name, as a recovery kit holds them. */
  readonly all: Record<string, pulumi.Output<string>>;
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

    // Supplied secrets are generated too, so that taking a supplied value out of config brings the earlier one back.
    const generated = eachOf(SECRET_NAMES, (id) => generate(id, isAccountName(id) ? 20 : 40, args.generations?.[id]));
    const digests = eachOf(SECRET_NAMES, (id) => checksum([generated[id].result]));
    const inherited = pulumi.output(args.inherited ?? {});
    const first =
      args.inherited &&
      new Step(
        "FirstValues",
        `${name}-first`,
        { digests },
        { parent: this, additionalSecretOutputs: ["digests", "first"] },
        ["first"],
      ).output("first");
    const orInherited = (id: SecretName, own: pulumi.Output<string>, key: string = id) =>
      pulumi
        .all([own, digests[id], inherited, first])
        .apply(([value, digest, theirs, original]) => (original?.[id] === digest ? (theirs[key] ?? value) : value));

    this.values = eachOf(SECRET_NAMES, (id) =>
      pulumi.secret(args.supplied?.[id] ?? orInherited(id, generated[id].result)),
    );
    // The database knows the hash that it was given, and would take another for a new password.
    this.adminPasswordHash = orInherited(
      "admin-password",
      generated["admin-password"].bcryptHash,
      "admin-password-hash",
    );
    const dataKey = (id: string) =>
      pulumi.all([inherited, generate(id, 64).result]).apply(([theirs, own]) => theirs[id] ?? own);
    this.volumeKey = args.encrypted ? dataKey("volume-key") : undefined;
    const authConfigKey = dataKey("auth-config-key");
    this.authConfigKey = pulumi.secret(args.supplied?.["auth-config-key"] ?? authConfigKey);
    this.all = {
      ...this.values,
      "admin-password-hash": this.adminPasswordHash,
      "auth-config-key": this.authConfigKey,
      ...(this.volumeKey && { "volume-key": this.volumeKey }),
    };
    this.salt = generate("salt", 40).result;
    this.registerOutputs({});
  }
}
