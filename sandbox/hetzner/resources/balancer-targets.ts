import { z } from "zod";
import type { Cloud } from "../core/cloud";
import { ApiError, invalid, notFound, parse } from "../core/errors";
import { reaches, resolveTarget } from "../core/links";
import type { Resource } from "../core/routes";
import type { LoadBalancer, Target } from "../core/types";

const use_private_ip = z.boolean().default(false);
const target = z
  .discriminatedUnion("type", [
    z.object({ type: z.literal("server"), server: z.object({ id: z.int() }), use_private_ip }),
    z.object({ type: z.literal("label_selector"), label_selector: z.object({ selector: z.string() }), use_private_ip }),
    z.object({ type: z.literal("ip"), ip: z.object({ ip: z.union([z.ipv4(), z.ipv6()]) }) }),
  ])
  .transform((input): Target => (input.type === "label_selector" ? { ...input, targets: [] } : input));

function keyOf(one: Target): string {
  if (one.type === "server") return `server ${one.server.id}`;
  return one.type === "ip" ? `ip ${one.ip.ip}` : `selector ${one.label_selector.selector}`;
}

export function countTargets(cloud: Cloud, balancer: LoadBalancer, targets = balancer.targets): number {
  const resolved = targets.flatMap<object>((one) =>
    one.type === "ip" ? one : resolveTarget(cloud.project, balancer, one),
  );
  return new Set(resolved).size;
}

export const notAttached = () => new ApiError("load_balancer_not_attached_to_network", "the balancer is in no network");

function requireReachable(cloud: Cloud, balancer: LoadBalancer, added: Target): void {
  if (added.type === "ip") {
    if (!cloud.all("primaryIps").some(({ ip }) => ip === added.ip.ip)) return;
    throw new ApiError("cloud_resource_ip_not_allowed", "target a cloud server by its id or labels");
  }
  if (added.use_private_ip && balancer.private_net.length === 0) throw notAttached();
  if (!added.use_private_ip && !balancer.public_net.enabled) {
    throw new ApiError("load_balancer_public_interface_disabled", "the balancer has no public interface");
  }
  if (added.type !== "server") return;
  const server = cloud.referenced("servers", added.server.id);
  if (server.location.network_zone !== balancer.location.network_zone) throw invalid("server", "is in another zone");
  if (reaches(balancer, server, added.use_private_ip)) return;
  throw added.use_private_ip
    ? new ApiError("server_not_attached_to_network", "the server is not in the balancer's network")
    : invalid("server", "has no public IPv4 address");
}

export function targetActions(cloud: Cloud): Resource<LoadBalancer>["actions"] {
  return {
    add_target(balancer, body) {
      const added = parse(target, body);
      if (balancer.targets.map(keyOf).includes(keyOf(added))) {
        throw new ApiError("target_already_defined", `${keyOf(added)} is already a target`);
      }
      requireReachable(cloud, balancer, added);
      const { name, max_targets } = balancer.load_balancer_type;
      if (countTargets(cloud, balancer, [...balancer.targets, added]) > max_targets) {
        throw new ApiError("resource_limit_exceeded", `${name} takes ${max_targets} targets`);
      }
      return { finish: () => balancer.targets.push(added) };
    },
    remove_target(balancer, body) {
      const key = keyOf(parse(target, body));
      const old = balancer.targets.find((one) => keyOf(one) === key) ?? notFound("target");
      return { finish: () => (balancer.targets = balancer.targets.filter((one) => one !== old)) };
    },
  };
}
