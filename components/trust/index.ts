import * as pulumi from "@pulumi/pulumi";
import * as random from "@pulumi/random";
import * as tls from "@pulumi/tls";
import { eachOf } from "../../config/values";
import type { Oidc } from "../../config/schema/oidc";
import { renderKubeconfig } from "../../plan/boot/kubeconfig";
import {
  AUTHORITIES,
  gatewayUserData,
  groupUserData,
  nodeUserData,
  type BootPlan,
  type BootSecrets,
} from "../../plan/boot/user-data";
import { keyGroup } from "../../plan/names/cluster";
import { authority, CA_HOURS, HOURS_PER_YEAR, issue, privateKey, type KeyPair, type LeafArgs } from "./certificates";

export interface TrustArgs {
  /** The fleet's name. */
  fleet: string;
  /** Another number gives the kubeconfig "operator" a new key, and so revokes the old one. @default 1 */
  kubeconfigGeneration?: number;
}

/** The cluster's CAs, join tokens and administrators, made before any server so that nothing is ever fetched from one. */
export class Trust extends pulumi.ComponentResource {
  readonly serverCa: pulumi.Output<string>;
  /** The CA that signs the certificates in kubeconfigs. */
  readonly clientCa: KeyPair;
  /** The group of the kubeconfig "operator". It has no rights until `Cluster` has bound it to a role. */
  readonly operatorGroup: pulumi.Output<string>;
  /** The tokens and CAs, without which no etcd snapshot can be restored. */
  readonly bootSecrets: pulumi.Output<BootSecrets>;
  /** The same without the CAs' files, which only the founder gets. */
  private readonly joinSecrets: pulumi.Output<BootSecrets>;
  private readonly fleet: string;
  private readonly clients: Record<"pulumi" | "operator", KeyPair>;

  constructor(name: string, args: TrustArgs, opts?: pulumi.ComponentResourceOptions) {
    super("clawfleet:index:Trust", name, {}, opts);
    const parent = this;
    this.fleet = args.fleet;

    const cas = eachOf(AUTHORITIES, (path) => {
      const id = path.replace("/", "-");
      return authority(`${name}-${id}`, `k3s-${id}`, parent);
    });
    const serviceKey = new tls.PrivateKey(`${name}-service`, { algorithm: "RSA", rsaBits: 2048 }, { parent });
    // Tokens are in lower case, since k3s would take a password that begins with K10 for a long-form token.
    const token = (role: string) =>
      new random.RandomPassword(`${name}-${role}-token`, { length: 48, special: false, upper: false }, { parent })
        .result;

    const tlsFiles: Record<string, pulumi.Output<string>> = { "service.key": serviceKey.privateKeyPem };
    for (const [path, { cert, key }] of Object.entries(cas)) {
      tlsFiles[`${path}.crt`] = cert;
      tlsFiles[`${path}.key`] = key;
    }
    this.serverCa = cas["server-ca"].cert;
    const toJoin = { serverCa: this.serverCa, serverToken: token("server"), agentToken: token("agent") };
    const secretsWith = (files: typeof tlsFiles) => pulumi.output({ ...toJoin, tlsFiles: files });
    this.joinSecrets = secretsWith({});
    this.bootSecrets = secretsWith(tlsFiles);

    this.clientCa = cas["client-ca"];

    // The first generation has the name that its key has in deployed stacks.
    const { kubeconfigGeneration: generation = 1 } = args;
    const operator = generation === 1 ? `${name}-operator` : `${name}-operator-${generation}`;
    const key = privateKey(operator, parent);
    this.operatorGroup = key.id.apply(keyGroup);
    const client = (id: string, subject: LeafArgs["subject"], terms: Omit<LeafArgs, "use">) =>
      issue(id, this.clientCa, { subject, use: "client_auth", ...terms }, parent);
    this.clients = {
      // It never leaves the state, and a delete must still work after years without an `up`.
      pulumi: client(
        `${name}-pulumi`,
        { commonName: "clawfleet:pulumi", organization: "system:masters" },
        { hours: CA_HOURS },
      ),
      operator: client(
        operator,
        { commonName: "clawfleet:operator", organization: this.operatorGroup },
        { key, hours: HOURS_PER_YEAR, renewWithinHours: HOURS_PER_YEAR / 4 },
      ),
    };
    this.registerOutputs({ serverCa: this.serverCa });
  }

  /** Each server's user data, by its id. */
  userData(boot: BootPlan): Record<string, pulumi.Input<string>> {
    const { nodes, gateway } = boot.fleet;
    const documents: Record<string, pulumi.Input<string>> = gateway
      ? { [gateway.id]: gatewayUserData(boot.fleet) }
      : {};
    // The state lists each server's dependencies twice, so only the founder depends on all the CAs.
    for (const node of nodes) {
      const needed = node.id === boot.founder?.id ? this.bootSecrets : this.joinSecrets;
      documents[node.id] = needed.apply((secrets) => nodeUserData(boot, node, secrets));
    }
    return documents;
  }

  /** The user data of each autoscaled group, by its name. */
  groupUserData(boot: BootPlan): pulumi.Output<Record<string, string>> {
    return this.joinSecrets.apply((secrets) =>
      Object.fromEntries(boot.fleet.groups.map((group) => [group.name, groupUserData(boot, group, secrets)])),
    );
  }

  kubeconfig(user: "pulumi" | "operator", address: pulumi.Input<string>): pulumi.Output<string> {
    return this.kubeconfigWith(this.clients[user], address);
  }

  kubeconfigWith(login: KeyPair | { oidc: Oidc }, address: pulumi.Input<string>): pulumi.Output<string> {
    const parts = pulumi.output({ fleet: this.fleet, address, ca: this.serverCa, ...login });
    return pulumi.secret(parts.apply(renderKubeconfig));
  }
}
