/** Whether the site's name leads to it. The other checks go to its address, and so work before that is so. */
import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import * as ipaddr from "ipaddr.js";
import { describeError } from "../../operations/base/wait";
import { failed, named, passed, some, unchecked, type Check, type Outcome } from "./check";
import type { Stack } from "./stack";

export const hostOf = (url: string): string => new URL(url).hostname.replace(/^\[|]$/g, "");

/** The URL of a stack with no address of its own. */
export const isForwarded = (url: string): boolean => hostOf(url) === "localhost";

export const domainOf = (url: string): string | undefined =>
  isIP(hostOf(url)) || isForwarded(url) ? undefined : hostOf(url);

type Resolve = (name: string) => Promise<{ address: string }[]>;

async function judgeDomain(domain: string, addresses: string[], resolve: Resolve): Promise<Outcome> {
  const ours = addresses.map((address) => ipaddr.parse(address));
  if (ours.some((address) => address.range() === "loopback"))
    return unchecked("The stack's address is on this machine, so public DNS has nothing to say of it.");
  const found = await resolve(domain).catch(describeError);
  if (typeof found === "string") return failed(`${domain} does not resolve (${found}); point it at the stack.`);
  const all = found.map(({ address }) => address);
  const others = all.filter((address) => !ours.some((one) => String(one) === String(ipaddr.parse(address))));
  if (ours.length === 0 || others.length === 0) return passed(`${domain} resolves to ${some(all)}.`);
  return unchecked(
    `${domain} resolves to ${some(others)}, but the stack is at ${some(addresses)}. ` +
      "Unless that is a proxy of yours, correct its records.",
  );
}

/** There is no such check for a stack without a domain. */
export async function checkDomain(
  { url, addresses }: Pick<Stack, "url" | "addresses">,
  resolve: Resolve = (name) => lookup(name, { all: true }),
): Promise<Check[]> {
  const domain = domainOf(url);
  return domain ? named({ domain: await judgeDomain(domain, addresses, resolve) }) : [];
}
