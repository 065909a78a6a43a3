import { z } from "zod";
import type { HetznerApi } from "./api";
import { deletedByHand } from "./missing";

const reply = z.object({
  server: z.object({
    status: z.string(),
    created: z.coerce.date(),
    labels: z.record(z.string(), z.string()),
    private_net: z.array(z.object({ ip: z.string() })),
    volumes: z.array(z.number()).default([]),
    public_net: z.object({ ipv4: z.object({ ip: z.string(), blocked: z.boolean() }).nullish() }).optional(),
    locked: z.boolean().optional(),
    rescue_enabled: z.boolean().optional(),
  }),
});
export type Server = z.output<typeof reply>["server"];

export async function readServer(api: HetznerApi, id: string): Promise<Server | undefined> {
  return reply.optional().parse(await api.find(`/servers/${id}`))?.server;
}

export interface NamedServer {
  id: string;
  name: string;
}

/** A server as the program declared it. */
export interface ServerRef extends NamedServer {
  urn: string;
  /** The provider's id of its subnet: the network's id, a hyphen, the range. */
  subnetId: string;
  /** Absent if Hetzner assigns it. */
  ip?: string;
  /** The volume that is its Longhorn disk. */
  volumeId?: string;
}

/** @returns whether it was on */
export async function powerOff(api: HetznerApi, { id }: NamedServer): Promise<boolean> {
  const status = (await readServer(api, id))?.status ?? "off";
  if (status !== "off") await api.act(`/servers/${id}/actions/poweroff`);
  return status !== "off";
}

export const powerOn = (api: HetznerApi, { id }: NamedServer): Promise<void> =>
  api.act(`/servers/${id}/actions/poweron`);

/**
 * Completes a server whose creation failed halfway, which the provider keeps in state but never finishes.
 * @returns its private address, and when it was created
 */
export async function finishServer(api: HetznerApi, ref: ServerRef): Promise<{ ip: string; created: Date }> {
  const server = await readServer(api, ref.id);
  if (!server) throw new Error(deletedByHand([ref.name]));
  const [attachment] = server.private_net;
  if (!attachment) {
    const [network, range] = ref.subnetId.split("-");
    const where = ref.ip ? { ip: ref.ip } : { ip_range: range };
    await api.act(`/servers/${ref.id}/actions/attach_to_network`, { network: Number(network), ...where });
    return finishServer(api, ref);
  }
  if (ref.volumeId && !server.volumes.includes(Number(ref.volumeId))) {
    await api.act(`/volumes/${ref.volumeId}/actions/attach`, { server: Number(ref.id) });
  }
  if (server.status === "off") await powerOn(api, ref);
  return { ip: attachment.ip, created: server.created };
}
