/** The website's records in Hetzner DNS. */
import { integer, section } from "../values";
import { domain } from "./domain";
import { rule, type Rule } from "./rule";

export const dns = section({
  zone: domain.describe("A DNS zone in the Hetzner project that contains `domain`."),
  ttl: integer(60, 86_400).default(300).describe("How long resolvers may keep the records, in seconds."),
})
  .optional()
  .describe("Keeps the A and AAAA records of `domain` in Hetzner DNS.");

const zoneHoldsTheDomain = rule(["domain", "dns"], function* ({ domain, dns }) {
  if (!dns || `.${domain ?? ""}`.endsWith(`.${dns.zone}`)) return;
  yield { key: "domain", value: domain, fix: `but dns.zone is ${dns.zone}; use a name within it, or remove dns` };
});

export const DNS_RULES: Rule[] = [zoneHoldsTheDomain];
