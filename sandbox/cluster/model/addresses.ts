import ipaddr from "ipaddr.js";

/** Whether an address lies in a range; false if either is malformed. */
export function within(address: string, cidr: string): boolean {
  if (!ipaddr.isValid(address) || !ipaddr.isValidCIDR(cidr)) return false;
  const [parsed, range] = [ipaddr.parse(address), ipaddr.parseCIDR(cidr)];
  return parsed.kind() === range[0].kind() && parsed.match(range);
}

/** The address that comes `offset` after the start of an IPv4 range. */
export function nthAddress(cidr: string, offset: number): string {
  const bytes = Buffer.from(ipaddr.IPv4.networkAddressFromCIDR(cidr).octets);
  bytes.writeUInt32BE(bytes.readUInt32BE() + offset);
  return bytes.join(".");
}
