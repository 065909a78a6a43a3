import ipaddr from "ipaddr.js";
import { z } from "zod";

const toNumber = (ip: ipaddr.IPv4) => ip.octets.reduce((sum, octet) => sum * 256 + octet, 0);
const toText = (ip: number) => [24, 16, 8, 0].map((shift) => (ip >>> shift) & 255).join(".");

/** The first and last address of an IPv4 range, or of one address. */
function bounds(range: string): [number, number] {
  const cidr = range.includes("/") ? range : `${range}/32`;
  return [toNumber(ipaddr.IPv4.networkAddressFromCIDR(cidr)), toNumber(ipaddr.IPv4.broadcastAddressFromCIDR(cidr))];
}

export function contains(outer: string, inner: string): boolean {
  const [[from, to], [first, last]] = [bounds(outer), bounds(inner)];
  return from <= first && last <= to;
}

export const overlap = (a: string, b: string) => contains(a, b) || contains(b, a);

export const isPrivate = (range: string) =>
  ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"].some((block) => contains(block, range));

export const firstHost = (range: string) => toText(bounds(range)[0] + 1);

/** Whether the address is in the range, and neither its network nor its broadcast address. */
export function isHost(range: string, ip: string): boolean {
  const [[from, to], [address]] = [bounds(range), bounds(ip)];
  return from < address && address < to;
}

export function freeHost(range: string, used: Set<string>): string | undefined {
  const [from, to] = bounds(range);
  for (let ip = from + 1; ip < to; ip++) if (!used.has(toText(ip))) return toText(ip);
  return undefined;
}

/** The CIDR without host bits, spelled as Go prints it. */
export function canonical(cidr: string): string {
  const [address, bits] = ipaddr.parseCIDR(cidr);
  const start =
    address.kind() === "ipv4"
      ? ipaddr.IPv4.networkAddressFromCIDR(cidr).toString()
      : ipaddr.IPv6.networkAddressFromCIDR(cidr).toRFC5952String();
  return `${start}/${bits}`;
}

export function hasHostBits(cidr: string): boolean {
  return ipaddr.parseCIDR(cidr)[0].toNormalizedString() !== ipaddr.parseCIDR(canonical(cidr))[0].toNormalizedString();
}

export const anyCidr = z.union([z.cidrv4(), z.cidrv6()]);

/** An IPv4 range no smaller than `/maxPrefix`. */
export const ipv4Range = (maxPrefix: number) =>
  z
    .cidrv4({ abort: true })
    .refine((cidr) => !hasHostBits(cidr), "has host bits set")
    .refine((cidr) => ipaddr.parseCIDR(cidr)[1] <= maxPrefix, `must be /${maxPrefix} or larger`);
