import type { Steps } from "../core/actions";
import type { Cloud } from "../core/cloud";
import { ApiError, invalid } from "../core/errors";
import { isPublic } from "../core/links";
import type { Server } from "../core/types";

export const noInterface = () => invalid("public_net", "a server cannot start with no public or private network");

export function requireOff(server: Server): void {
  if (server.status !== "off") throw new ApiError("server_not_stopped", `server ${server.name} must be off`);
}

export function start(cloud: Cloud, server: Server): void {
  if (server.status === "running") return;
  server.status = "running";
  cloud.announce("server.started", server);
}

export function stop(cloud: Cloud, server: Server): void {
  if (server.status !== "running") return;
  server.status = "off";
  cloud.announce("server.stopped", server);
}

export function powerActions(cloud: Cloud): Record<string, (server: Server) => Steps> {
  const poweroff = (server: Server) => ({ finish: () => stop(cloud, server) });
  const poweron = (server: Server) => {
    if (!isPublic(server) && server.private_net.length === 0) throw noInterface();
    return { finish: () => start(cloud, server) };
  };
  return { poweron, poweroff };
}
