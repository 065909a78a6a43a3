import type { Volume } from "../../../hetzner/core/types";
import { ignoring, type Client, type Reply } from "../core/client";
import { computed, flag, labelsField, number, replaces, required, text } from "../core/fields";
import { protect, putNameAndLabels, unlessEmpty, type Named, type Resource } from "../core/resource";

type VolumeState = Named & {
  size: number;
  location?: string;
  serverId?: number | null;
  automount?: boolean;
  format?: string;
  linuxDevice?: string;
  deleteProtection: boolean;
};

const stateOf = (found: Volume): VolumeState => ({
  name: found.name,
  labels: found.labels,
  size: found.size,
  location: found.location.name,
  serverId: found.server,
  linuxDevice: found.linux_device,
  deleteProtection: found.protection.delete,
});

const attach = (client: Client, id: number, server: number, automount?: boolean) =>
  client.act(`/volumes/${id}`, "attach", { server, automount: unlessEmpty(automount) }, ["locked"]);

async function detach(client: Client, found: Volume | undefined): Promise<void> {
  if (found?.server) await client.act(`/volumes/${found.id}`, "detach", {}, ["locked"]);
}

export const volume: Resource<VolumeState> = {
  fields: {
    name: text(required),
    size: number(required),
    labels: labelsField(),
    location: text({ ...computed, ...replaces }),
    serverId: number(computed),
    automount: flag(),
    format: text(),
    linuxDevice: text(computed),
    deleteProtection: flag({ default: false }),
  },
  async create(client, { name, size, location, labels, format, automount, serverId, deleteProtection }, exists) {
    const body = { name, size, location, labels, format, automount, server: serverId };
    let reply: Reply | undefined;
    // The official provider neither pauses here nor gives up.
    while (!reply) reply = await ignoring(client.send("POST", "/volumes", body), "locked");
    const { id } = reply.volume;
    exists(id);
    await client.settle(reply);
    if (deleteProtection) await protect(client, `/volumes/${id}`, true);
    return stateOf(await client.get("volume", id));
  },
  async read(client, { id }) {
    const found = await client.find("volume", id);
    return found && stateOf(found);
  },
  async update(client, edit) {
    const { want, changed } = edit;
    const found = await client.get("volume", want.id);
    const path = `/volumes/${found.id}`;
    await putNameAndLabels(client, path, edit);
    if (changed("serverId")) await detach(client, found);
    if (changed("serverId") && want.serverId) await attach(client, found.id, want.serverId, want.automount);
    if (changed("size")) await client.act(path, "resize", { size: want.size });
    if (changed("deleteProtection")) await protect(client, path, want.deleteProtection);
    return stateOf(await client.get("volume", want.id));
  },
  async remove(client, { id }) {
    const found = await client.find("volume", id);
    await detach(client, found);
    if (found) await client.retry(["locked"], () => client.send("DELETE", `/volumes/${id}`));
  },
};
