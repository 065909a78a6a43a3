import { isIP } from "node:net";
import { anyCidr, canonical, hasHostBits } from "../../../hetzner/core/ranges";
import type { Firewall } from "../../../hetzner/core/types";
import type { Client } from "../core/client";
import { aValid, block, computed, labelsField, number, required, text } from "../core/fields";
import { same } from "../core/plan";
import { Crash, putNameAndLabels, unlessEmpty, type Edit, type Named, type Resource } from "../core/resource";

type Rule = {
  direction: string;
  protocol: string;
  port?: string | null;
  description?: string | null;
  sourceIps?: string[];
  destinationIps?: string[];
};
type State = Named & { rules?: Rule[] | null; applyTos?: { server: number }[] | null };

const asCidr = (value: string) => (isIP(value) ? `${value}/${isIP(value) === 4 ? 32 : 128}` : value);
const normalized = (value: string) => canonical(asCidr(value));

function checkCidr(value: string): string | undefined {
  const cidr = asCidr(value);
  if (!anyCidr.safeParse(cidr).success) return `invalid CIDR address: ${value}`;
  return hasHostBits(cidr) ? `${value} is not the start of the cidr block ${canonical(cidr)}` : undefined;
}

const cidrs = text({ many: "set", check: checkCidr, stored: normalized });
const ruleField = block({
  direction: text({ ...required, check: aValid("direction", "in", "out") }),
  protocol: text({ ...required, check: aValid("protocol", "tcp", "udp", "icmp", "esp", "gre") }),
  port: text(),
  description: text(),
  sourceIps: cidrs,
  destinationIps: cidrs,
});

const ruleBody = (rule: Rule) => ({
  direction: rule.direction,
  protocol: rule.protocol,
  port: unlessEmpty(rule.port),
  description: unlessEmpty(rule.description),
  source_ips: unlessEmpty(rule.sourceIps?.map(normalized)),
  destination_ips: unlessEmpty(rule.destinationIps?.map(normalized)),
});

const stateOf = (found: Firewall): State => ({
  name: found.name,
  labels: found.labels,
  applyTos: found.applied_to.map(({ server }) => ({ server: server.id })),
  rules: found.rules.map(({ source_ips, destination_ips, ...rule }) => ({
    ...rule,
    sourceIps: source_ips,
    destinationIps: destination_ips,
  })),
});

/** Returns whether a rule was lost: any update drops those that it leaves alone and that are not spelled as stored. */
async function setRules(client: Client, path: string, { old, want, changed }: Edit<State>): Promise<boolean> {
  const wanted = want.rules ?? [];
  const isLost = (rule: Rule) =>
    [...(rule.sourceIps ?? []), ...(rule.destinationIps ?? [])].some((cidr) => cidr !== normalized(cidr)) &&
    (old.rules ?? []).some((before) => same(ruleField, before, rule));
  const kept = wanted.filter((rule) => !isLost(rule));
  const lost = kept.length < wanted.length;
  // An empty list is never sent, so the last rules stay.
  if ((changed("rules") || lost) && kept.length > 0) await client.act(path, "set_rules", { rules: kept.map(ruleBody) });
  return lost;
}

export const firewall: Resource<State> = {
  fields: {
    name: text(required),
    labels: labelsField(),
    rules: { ...ruleField, many: "set" },
    applyTos: block({ labelSelector: text(computed), server: number(computed) }, { many: "set", computed: "silently" }),
  },
  checkInputs: ({ applyTos }) => (applyTos ? "The sandbox has no applyTos; use a server's firewallIds." : undefined),
  async create(client, { name, labels, rules }, exists) {
    const body = { name, labels, rules: unlessEmpty(rules?.map(ruleBody)) };
    const reply = await client.send("POST", "/firewalls", body);
    exists(reply.firewall.id);
    await client.settle(reply);
    return stateOf(await client.get("firewall", reply.firewall.id));
  },
  async read(client, { id }) {
    const found = await client.find("firewall", id);
    return found && stateOf(found);
  },
  async update(client, edit) {
    const { want } = edit;
    const found = await client.get("firewall", want.id);
    const path = `/firewalls/${found.id}`;
    const lost = await setRules(client, path, edit);
    await putNameAndLabels(client, path, edit);
    // Only a refresh notices a lost rule.
    return { ...stateOf(await client.get("firewall", want.id)), ...(lost && { rules: want.rules }) };
  },
  async remove(client, { id }) {
    const found = await client.find("firewall", id);
    if (!found) throw new Crash(`panic: nil pointer dereference, as firewall ${id} no longer exists`);
    const remove_from = found.applied_to;
    if (remove_from.length > 0) await client.act(`/firewalls/${id}`, "remove_from_resources", { remove_from });
    await client.retry(["resource_in_use", "conflict", "locked"], () => client.send("DELETE", `/firewalls/${id}`), 10);
  },
};
