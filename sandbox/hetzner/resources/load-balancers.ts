import { z } from "zod";
import { loadBalancerTypes, locations } from "../core/catalog";
import type { Cloud } from "../core/cloud";
import { ApiError, invalid, parse, refuseIfProtected } from "../core/errors";
import { labels } from "../core/labels";
import { changeProtection, idOrName, named, Reply, resourceRoutes, shortName, type Routes } from "../core/routes";
import type { LoadBalancer } from "../core/types";
import { serviceActions } from "./balancer-services";
import { countTargets, notAttached, targetActions } from "./balancer-targets";
import { attachment, chooseAddress, detachSteps, joinSteps } from "./membership";

const algorithm = z.object({ type: z.enum(["round_robin", "least_connections"]) });
const later = z.array(z.unknown()).max(0, "is not simulated at creation; add them afterwards").optional();
const creation = z.object({
  name: shortName,
  labels: labels.optional(),
  load_balancer_type: idOrName,
  location: idOrName.optional(),
  network_zone: z.string().optional(),
  algorithm: algorithm.default({ type: "round_robin" }),
  network: z.int().optional(),
  public_interface: z.boolean().default(true),
  services: later,
  targets: later,
});

function create(cloud: Cloud, body: unknown): object {
  const { network, ...input } = parse(creation, body);
  const type = named(loadBalancerTypes, input.load_balancer_type, "load_balancer_type");
  if (!input.location === !input.network_zone) throw invalid("location", "give either it or network_zone");
  const location = input.location
    ? named(locations, input.location, "location")
    : locations.find(({ network_zone }) => network_zone === input.network_zone);
  if (!location) throw invalid("network_zone", "does not exist");
  if (!input.public_interface && !network) throw notAttached();

  const balancer: LoadBalancer = {
    ...cloud.admit("loadBalancers", input),
    load_balancer_type: type,
    location,
    algorithm: input.algorithm,
    public_net: {
      enabled: input.public_interface,
      ipv4: { ip: cloud.publicIpv4(), dns_ptr: null },
      ipv6: { ip: `${cloud.addresses.ipv6()}1`, dns_ptr: null },
    },
    private_net: network ? [{ network, ip: chooseAddress(cloud, location, { network }, "load_balancer") }] : [],
    services: [],
    targets: [],
    protection: { delete: false },
    included_traffic: type.prices.find((price) => price.location === location.name)?.included_traffic ?? 0,
    ingoing_traffic: 0,
    outgoing_traffic: 0,
  };
  cloud.project.loadBalancers.set(balancer.id, balancer);
  const action = cloud.actions.run("create_load_balancer", { type: "load_balancer", id: balancer.id });
  return { load_balancer: balancer, action };
}

export function loadBalancerRoutes(cloud: Cloud): Routes {
  return resourceRoutes(cloud, "loadBalancers", {
    name: shortName,
    create: (body) => create(cloud, body),
    remove(balancer) {
      refuseIfProtected(balancer);
      const { id } = balancer;
      // It goes at once, because clients from before this call had an action do not wait for one.
      const start = () => cloud.project.loadBalancers.delete(id);
      return new Reply(201, {
        action: cloud.actions.run("delete_load_balancer", { type: "load_balancer", id }, { start }),
      });
    },
    actions: {
      ...serviceActions(cloud),
      ...targetActions(cloud),
      change_protection: changeProtection,
      change_algorithm(balancer, body) {
        const wanted = parse(algorithm, body);
        return { finish: () => (balancer.algorithm = wanted) };
      },
      change_type(balancer, body) {
        const input = parse(z.object({ load_balancer_type: idOrName }), body);
        const type = named(loadBalancerTypes, input.load_balancer_type, "load_balancer_type");
        if (balancer.services.length > type.max_services || countTargets(cloud, balancer) > type.max_targets) {
          throw new ApiError("invalid_load_balancer_type", `the services or targets do not fit ${type.name}`);
        }
        return { finish: () => (balancer.load_balancer_type = type) };
      },
      attach_to_network(balancer, body) {
        const input = parse(attachment, body);
        if (balancer.private_net.length > 0) {
          throw new ApiError("load_balancer_already_attached", "the balancer is already in a network");
        }
        const ip = chooseAddress(cloud, balancer.location, input, "load_balancer");
        return joinSteps(
          cloud,
          input.network,
          ip,
          () => balancer.private_net.push({ network: input.network, ip }),
          "load_balancer",
        );
      },
      detach_from_network: (balancer, body) => detachSteps(cloud, balancer, body),
      enable_public_interface: ({ public_net }) => ({ finish: () => (public_net.enabled = true) }),
      disable_public_interface({ public_net, private_net, targets }) {
        if (private_net.length === 0) throw notAttached();
        if (targets.some((target) => target.type !== "ip" && !target.use_private_ip)) {
          throw new ApiError("targets_without_use_private_ip", "a target is reached over the public interface");
        }
        return { finish: () => (public_net.enabled = false) };
      },
    },
  });
}
