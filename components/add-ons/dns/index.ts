import type { AddOn } from "../contract";
import { DnsRecords } from "./records";

/** The domain's records in Hetzner DNS. */
export const dns: AddOn = {
  key: "dns",
  isOn: (config) => config.dns !== undefined,
  install({ config, cluster, steps, guard }) {
    const { domain } = config;
    const { ipv4, ipv6 } = cluster.webAddresses;
    // Config's rules see to it that all four are there.
    if (!config.dns || !domain || !ipv4 || !ipv6) return { resources: [] };
    const options = { providers: [steps], dependsOn: guard };
    return { resources: [new DnsRecords("dns", { ...config.dns, domain, ipv4, ipv6 }, options)] };
  },
};
