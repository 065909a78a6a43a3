import { z } from "zod";
import type { Cloud } from "../core/cloud";
import { ApiError, invalid, parse } from "../core/errors";
import { isIn } from "../core/links";
import { overlap } from "../core/ranges";
import { idOrName, named, type Resource } from "../core/routes";
import type { Server } from "../core/types";
import { attachment, chooseAddress, detachSteps, joinSteps } from "./membership";
import { groupWithRoom } from "./placement-groups";
import { imageFor, requireInStock, userData } from "./server-offers";
import { powerActions, requireOff, start, stop } from "./server-power";

export const MAX_NETWORKS = 3;

export function privateNet(server: number, network: number, ip: string) {
  const bytes = [0x86, 0, network, server >> 16, server >> 8, server];
  const mac_address = bytes.map((byte) => (byte & 255).toString(16).padStart(2, "0")).join(":");
  return { network, ip, alias_ips: [], mac_address };
}

export function serverActions(cloud: Cloud): Resource<Server>["actions"] {
  return {
    ...powerActions(cloud),
    attach_to_network(server, body) {
      const input = parse(attachment, body);
      const network = cloud.referenced("networks", input.network);
      if (isIn(server, network.id)) throw new ApiError("server_already_attached", "the server is already attached");
      if (server.private_net.length >= MAX_NETWORKS) {
        throw new ApiError("resource_limit_exceeded", `a server joins at most ${MAX_NETWORKS} networks`);
      }
      if (cloud.all("networks").some(({ id, ip_range }) => isIn(server, id) && overlap(ip_range, network.ip_range))) {
        throw new ApiError("networks_overlap", "the server is in a network with an overlapping range");
      }
      const ip = chooseAddress(cloud, server.location, input);
      return joinSteps(cloud, network.id, ip, () => {
        server.private_net.push(privateNet(server.id, network.id, ip));
        cloud.announce("server.attached", server);
      });
    },
    detach_from_network: (server, body) => detachSteps(cloud, server, body),
    change_type(server, body) {
      const input = parse(z.object({ server_type: idOrName, upgrade_disk: z.boolean() }), body);
      const type = named(cloud.serverTypes, input.server_type, "server_type");
      requireOff(server);
      if (type.architecture !== server.server_type.architecture || type.disk < server.primary_disk_size) {
        throw new ApiError("invalid_server_type", `${type.name} has another architecture or too small a disk`);
      }
      requireInStock(type, server.location);
      return {
        finish() {
          server.server_type = type;
          if (input.upgrade_disk) server.primary_disk_size = type.disk;
          start(cloud, server);
        },
      };
    },
    rebuild(server, body) {
      const input = parse(z.object({ image: idOrName, user_data: userData.optional() }), body);
      if (server.protection.rebuild) throw new ApiError("protected", `${server.name} is protected from rebuilding`);
      const image = imageFor(server.server_type, input.image);
      return {
        start: () => stop(cloud, server),
        finish() {
          server.image = image;
          server.user_data = input.user_data ?? server.user_data;
          cloud.announce("server.rebuilt", server);
          start(cloud, server);
        },
      };
    },
    change_protection(server, body) {
      const wanted = {
        ...server.protection,
        ...parse(z.object({ delete: z.boolean(), rebuild: z.boolean() }).partial(), body),
      };
      if (wanted.delete !== wanted.rebuild) throw invalid("rebuild", "must equal delete");
      return { finish: () => (server.protection = wanted) };
    },
    add_to_placement_group(server, body) {
      const group = groupWithRoom(cloud, parse(z.object({ placement_group: z.int() }), body).placement_group);
      requireOff(server);
      return { start: () => (server.placement_group = group) };
    },
    remove_from_placement_group: (server) => ({ finish: () => (server.placement_group = null) }),
  };
}
