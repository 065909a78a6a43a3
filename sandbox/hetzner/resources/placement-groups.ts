import { z } from "zod";
import type { Cloud } from "../core/cloud";
import { ApiError, parse } from "../core/errors";
import { labels } from "../core/labels";
import { resourceRoutes, shortName, type Routes } from "../core/routes";
import type { PlacementGroup } from "../core/types";

const MAX_SERVERS = 10;

const creation = z.object({ name: shortName, labels: labels.optional(), type: z.literal("spread") });

export function groupWithRoom(cloud: Cloud, id: number): PlacementGroup {
  const group = cloud.referenced("placementGroups", id);
  if (group.servers.length < MAX_SERVERS) return group;
  throw new ApiError("placement_error", `placement group ${group.name} already has ${MAX_SERVERS} servers`);
}

export function placementGroupRoutes(cloud: Cloud): Routes {
  return resourceRoutes(cloud, "placementGroups", {
    name: shortName,
    filters: ["type"],
    create(body) {
      const input = parse(creation, body);
      const group = { ...cloud.admit("placementGroups", input), type: input.type, servers: [] };
      cloud.project.placementGroups.set(group.id, group);
      return { placement_group: group };
    },
    remove({ id, name, servers }) {
      if (servers.length > 0) throw new ApiError("resource_in_use", `placement group ${name} still has servers`);
      cloud.project.placementGroups.delete(id);
      return undefined;
    },
  });
}
