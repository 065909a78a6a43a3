import { z } from "zod";
import { locations } from "../core/catalog";
import type { Cloud } from "../core/cloud";
import { ApiError, invalid, parse, refuseIfProtected } from "../core/errors";
import { labels } from "../core/labels";
import { changeProtection, idOrName, named, resourceRoutes, type Routes } from "../core/routes";
import type { Server, Volume } from "../core/types";

const MAX_PER_SERVER = 16;

const name = z.string().regex(/^[a-zA-Z0-9]([-_.a-zA-Z0-9]{0,62}[a-zA-Z0-9])?$/);
const size = z.int().min(10).max(10_240);
const creation = z.object({
  name,
  size,
  labels: labels.optional(),
  location: idOrName.optional(),
  server: z.int().optional(),
  format: z.enum(["ext4", "xfs"]).optional(),
});

export function volumeRoutes(cloud: Cloud): Routes {
  function serverWithRoom(id: number): Server {
    const server = cloud.referenced("servers", id);
    cloud.actions.refuseIfBusy({ type: "server", id });
    if (server.volumes.length < MAX_PER_SERVER) return server;
    throw new ApiError("resource_limit_exceeded", `a server takes ${MAX_PER_SERVER} volumes`);
  }

  return resourceRoutes(cloud, "volumes", {
    name,
    filters: ["status"],
    create(body) {
      const input = parse(creation, body);
      if (!input.location === !input.server) throw invalid("location", "give either it or server");
      const server = input.server ? serverWithRoom(input.server) : undefined;
      const location = server?.location ?? named(locations, input.location ?? "", "location");
      const owned = cloud.admit("volumes", input);
      const volume: Volume = {
        ...owned,
        location,
        size: input.size,
        format: input.format ?? null,
        server: null,
        assignee: null,
        linux_device: `/dev/disk/by-id/scsi-0HC_Volume_${owned.id}`,
        status: "creating",
        protection: { delete: false },
      };
      cloud.project.volumes.set(volume.id, volume);
      const subject = { type: "volume", id: volume.id };
      const action = cloud.actions.run("create_volume", subject, { finish: () => (volume.status = "available") });
      const next_actions = server
        ? [cloud.actions.run("attach_volume", subject, { start: () => (volume.server = server.id) }, "create_volume")]
        : [];
      return { volume, action, next_actions };
    },
    remove(volume) {
      refuseIfProtected(volume);
      if (volume.server !== null) throw new ApiError("resource_in_use", `volume ${volume.name} is attached`);
      cloud.project.volumes.delete(volume.id);
      return undefined;
    },
    actions: {
      change_protection: changeProtection,
      attach(volume, body) {
        const server = serverWithRoom(parse(z.object({ server: z.int() }), body).server);
        if (volume.server !== null) throw new ApiError("volume_already_attached", `${volume.name} is attached`);
        if (server.location !== volume.location) throw invalid("server", `is not in ${volume.location.name}`);
        return { start: () => (volume.server = server.id) };
      },
      detach: (volume) => ({ finish: () => (volume.server = null) }),
      resize(volume, body) {
        const wanted = parse(z.object({ size }), body).size;
        if (wanted <= volume.size) throw invalid("size", "a volume can only grow");
        return { finish: () => (volume.size = wanted) };
      },
    },
  });
}
