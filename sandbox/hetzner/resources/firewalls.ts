import { z } from "zod";
import type { Cloud } from "../core/cloud";
import { ApiError, parse } from "../core/errors";
import { labels } from "../core/labels";
import { isPublic } from "../core/links";
import { anyCidr, canonical, hasHostBits } from "../core/ranges";
import { resourceRoutes, shortName, type Routes } from "../core/routes";
import type { Firewall, FirewallTarget } from "../core/types";

export const MAX_FIREWALLS_PER_SERVER = 5;

function isPortRange(text: string): boolean {
  const [, from = "0", to = from] = /^(\d+)(?:-(\d+))?$/.exec(text) ?? [];
  return text === "any" || (1 <= Number(from) && Number(from) <= Number(to) && Number(to) <= 65535);
}

const cidrs = z
  .array(anyCidr.pipe(z.string().refine((cidr) => !hasHostBits(cidr), "has host bits set")).transform(canonical))
  .max(100)
  .default([]);

const rule = z
  .object({
    direction: z.enum(["in", "out"]),
    protocol: z.enum(["tcp", "udp", "icmp", "esp", "gre"]),
    port: z.string().refine(isPortRange, "not a port or a range of ports").nullable().default(null),
    source_ips: cidrs,
    destination_ips: cidrs,
    description: z.string().max(255).nullable().default(null),
  })
  .refine(
    ({ protocol, port }) => ["tcp", "udp"].includes(protocol) === (port !== null),
    "only tcp and udp take a port, and they need one",
  )
  .refine(
    ({ direction, source_ips, destination_ips }) =>
      source_ips.length > 0 === (direction === "in") && destination_ips.length > 0 === (direction === "out"),
    "an inbound rule needs source_ips only, an outbound one destination_ips only",
  );

const rules = z
  .array(rule)
  .max(50)
  .refine(
    (all) => all.flatMap((one) => [...one.source_ips, ...one.destination_ips]).length <= 500,
    "over 500 effective rules",
  );

const targets = z.array(
  z.object({ type: z.literal("server", "only servers are simulated"), server: z.object({ id: z.int() }) }),
);

const creation = z.object({
  name: shortName,
  labels: labels.optional(),
  rules: rules.default([]),
  apply_to: z.never("is not simulated at creation; apply the firewall afterwards").optional(),
});

const has = (all: FirewallTarget[], target: FirewallTarget) => all.some(({ server }) => server.id === target.server.id);

export const privateOnly = () => new ApiError("private_net_only_server", "the server has no public interface");

export function firewallRoutes(cloud: Cloud): Routes {
  function requireApplicable(target: FirewallTarget): void {
    const server = cloud.find("servers", target.server.id);
    if (!server) throw new ApiError("firewall_resource_not_found", `server ${target.server.id} not found`);
    if (!isPublic(server)) throw privateOnly();
    if (server.public_net.firewalls.length >= MAX_FIREWALLS_PER_SERVER) {
      throw new ApiError("resource_limit_exceeded", `a server takes ${MAX_FIREWALLS_PER_SERVER} firewalls`);
    }
  }

  return resourceRoutes(cloud, "firewalls", {
    name: shortName,
    create(body) {
      const input = parse(creation, body);
      const firewall: Firewall = { ...cloud.admit("firewalls", input), rules: input.rules, applied_to: [] };
      cloud.project.firewalls.set(firewall.id, firewall);
      return { firewall, actions: [cloud.actions.run("set_rules", { type: "firewall", id: firewall.id })] };
    },
    remove({ id, name, applied_to }) {
      if (applied_to.length > 0) throw new ApiError("resource_in_use", `firewall ${name} is still applied`);
      cloud.project.firewalls.delete(id);
      return undefined;
    },
    actions: {
      set_rules(firewall, body) {
        const input = parse(z.object({ rules }), body);
        return { finish: () => (firewall.rules = input.rules) };
      },
      apply_to_resources(firewall, body) {
        const { apply_to } = parse(z.object({ apply_to: targets }), body);
        if (apply_to.some((target) => has(firewall.applied_to, target))) {
          throw new ApiError("firewall_already_applied", "the firewall is already applied there");
        }
        apply_to.forEach(requireApplicable);
        return { finish: () => firewall.applied_to.push(...apply_to) };
      },
      remove_from_resources(firewall, body) {
        const { remove_from } = parse(z.object({ remove_from: targets }), body);
        if (remove_from.some((target) => !has(firewall.applied_to, target))) {
          throw new ApiError("firewall_resource_not_found", "the firewall is not applied there");
        }
        return { finish: () => (firewall.applied_to = firewall.applied_to.filter((to) => !has(remove_from, to))) };
      },
    },
  });
}
