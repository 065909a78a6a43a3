import * as hcloud from "@pulumi/hcloud";
import * as pulumi from "@pulumi/pulumi";

export interface DnsRecordsArgs {
  /** An existing zone of the Hetzner project. */
  zone: string;
  /** The zone's own name, or one within it. */
  domain: string;
  /** How long resolvers may keep the records, in seconds. */
  ttl: number;
  ipv4: pulumi.Input<string>;
  ipv6: pulumi.Input<string>;
}

/** A and AAAA records for one name. */
export class DnsRecords extends pulumi.ComponentResource {
  constructor(name: string, { zone, domain, ttl, ipv4, ipv6 }: DnsRecordsArgs, opts?: pulumi.ComponentResourceOptions) {
    super("clawfleet:index:DnsRecords", name, {}, opts);
    const relative = domain === zone ? "@" : domain.slice(0, -zone.length - 1);
    for (const [type, value] of Object.entries({ A: ipv4, AAAA: ipv6 })) {
      const args = { zone, name: relative, type, ttl, records: [{ value }] };
      // A name can have only one record set of each type, so the old one must go first.
      new hcloud.ZoneRrset(`${name}-${type.toLowerCase()}`, args, { parent: this, deleteBeforeReplace: true });
    }
    this.registerOutputs({});
  }
}
