import * as pulumi from "@pulumi/pulumi";
import { authority, type KeyPair } from "./certificates";

/**
 * The stack's own CA for HTTPS. It is separate from the cluster's, so that trusting it in a browser trusts nothing
 * more.
 */
export class WebAuthority extends pulumi.ComponentResource implements KeyPair {
  readonly cert: pulumi.Output<string>;
  readonly key: pulumi.Output<string>;

  constructor(name: string, args: { fleet: string }, opts?: pulumi.ComponentResourceOptions) {
    super("clawfleet:index:WebAuthority", name, {}, opts);
    ({ cert: this.cert, key: this.key } = authority(name, `${args.fleet} web CA`, this));
    this.registerOutputs({ cert: this.cert });
  }
}
