/** What a stack still lacks before people can rely on it. */

export interface Setup {
  domain?: string;
  /** Of the web balancer, once there is one. */
  addresses?: { ipv4?: string | null; ipv6?: string | null };
  addOns: { key: string }[];
  hasBackups: boolean;
}

function dnsAdvice(domain: string, { ipv4, ipv6 }: Setup["addresses"] = {}): string {
  const records = [...(ipv4 ? [`A ${ipv4}`] : []), ...(ipv6 ? [`AAAA ${ipv6}`] : [])];
  return records.length > 0
    ? `Point ${domain} at the site, if you have not yet, with the DNS records ${records.join(" and ")}.`
    : `Point ${domain} at the site once it is deployed, or set dns.zone if Hetzner has the zone.`;
}

export function looseEnds({ domain, addresses, addOns, hasBackups }: Setup): string[] {
  const has = (key: string) => addOns.some((addOn) => addOn.key === key);
  return [
    domain
      ? !has("dns") && dnsAdvice(domain, addresses)
      : "Set domain. Until then the certificate is the stack's own, and browsers warn of it.",
    !hasBackups && "Set backups. Nothing is backed up until it names an S3 bucket; see docs/backups.md.",
    !has("monitoring") && "Set monitoring. Until then no one is told of a failure; see docs/monitoring.md.",
  ].filter((advice) => advice !== false);
}
