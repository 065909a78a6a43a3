import * as ipaddr from "ipaddr.js";
import { Refusal, scalar } from ".";

export const PRIVATE_RANGES = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"];

export const prefixOf = (cidr: string): number => ipaddr.parseCIDR(cidr)[1];

export function contains(outer: string, inner: string): boolean {
  const [a, b] = [ipaddr.parseCIDR(outer), ipaddr.parseCIDR(inner)];
  return a[0].kind() === b[0].kind() && a[1] <= b[1] && b[0].match(a);
}

export const overlap = (a: string, b: string): boolean => contains(a, b) || contains(b, a);

/** Whether the ranges together hold every IPv4 address. */
export function coverIpv4(ranges: string[]): boolean {
  const ipv4 = [...new Set(ranges)].filter((range) => !range.includes(":"));
  const widest = ipv4.filter((range) => !ipv4.some((other) => other !== range && contains(other, range)));
  return widest.reduce((share, range) => share + 2 ** -prefixOf(range), 0) === 1;
}

/** Rewrites a range in its canonical spelling. The hcloud provider silently drops firewall rules that use any other. */
function readCidr(text: string): string | Refusal | undefined {
  const [, host = "", bits] = /^([^/%]+)(?:\/(\d{1,3}))?$/.exec(text) ?? [];
  // ipaddr.js alone would read 010.1 as an address.
  const family = ipaddr.IPv4.isValidFourPartDecimal(host) ? ipaddr.IPv4 : ipaddr.IPv6;
  const cidr = `${host}/${bits ?? (family === ipaddr.IPv4 ? 32 : 128)}`;
  if (!family.isValidCIDR(cidr)) return undefined;
  const [address, prefix] = ipaddr.parseCIDR(cidr);
  const start = family.networkAddressFromCIDR(cidr).toString();
  if (start === address.toString()) return `${start}/${prefix}`;
  return new Refusal(`which could mean a range or one address; write ${start}/${prefix} or ${host}`);
}

export const cidr = scalar("but must be an IP address or a range such as 203.0.113.0/24", readCidr);

export const ipv4 = scalar("but must be one IPv4 address, such as 10.0.2.2", (text) => {
  const host = text.replace(/\/32$/, "");
  return ipaddr.IPv4.isValidFourPartDecimal(host) ? host : undefined;
});

export const address = scalar("but must be one IP address, such as 203.0.113.7", (text) => {
  const range = readCidr(text);
  const single = typeof range === "string" && prefixOf(range) === (range.includes(":") ? 128 : 32);
  return single ? range.replace(/\/\d+$/, "") : undefined;
});

export function privateRange(widest: number, narrowest: number) {
  const fix = `but must be an IPv4 range from /${widest} to /${narrowest} within ${PRIVATE_RANGES.join(", ")}`;
  return scalar(fix, (text) => {
    const range = readCidr(text);
    if (typeof range !== "string") return range;
    const fits = prefixOf(range) >= widest && prefixOf(range) <= narrowest;
    return fits && PRIVATE_RANGES.some((outer) => contains(outer, range)) ? range : undefined;
  });
}
