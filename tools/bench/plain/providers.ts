// The plain program with one resource from each of clawfleet's other providers, to show what starting those costs.
import * as hcloud from "@pulumi/hcloud";
import * as pulumi from "@pulumi/pulumi";
import * as random from "@pulumi/random";
import * as tls from "@pulumi/tls";
import ".";

/** Its code is given as text, as a step's is, since serialising a closure would be work of another kind. */
class Dynamic extends pulumi.CustomResource {
  constructor(name: string) {
    const __provider = 'exports.handler = () => ({ create: async () => ({ id: "one" }) });';
    super("pulumi-nodejs:dynamic:Resource", name, { __provider });
  }
}

new Dynamic("one");
new hcloud.PlacementGroup("one", { type: "spread" });
new random.RandomPassword("one", { length: 8 });
new tls.PrivateKey("one", { algorithm: "ED25519" });
