import type { PrimaryIp } from "../../../hetzner/core/types";
import { ignoring, type Client } from "../core/client";
import {
  computed,
  exactlyOne,
  flag,
  identifying,
  labelsField,
  number,
  refused,
  replaces,
  required,
  text,
} from "../core/fields";
import { nameAndLabels, protect, type Named, type Resource } from "../core/resource";

type State = Named & {
  type: string;
  location?: string;
  assigneeId?: number;
  assigneeType?: string;
  autoDelete: boolean;
  deleteProtection: boolean;
  ipAddress?: string;
  ipNetwork?: string;
};

const stateOf = (ip: PrimaryIp): State => ({
  name: ip.name,
  labels: ip.labels,
  type: ip.type,
  location: ip.location.name,
  assigneeId: ip.assignee_id ?? 0,
  assigneeType: ip.assignee_type,
  autoDelete: ip.auto_delete,
  deleteProtection: ip.protection.delete,
  ipAddress: ip.ip.replace("/64", ""),
  ipNetwork: ip.type === "ipv6" ? ip.ip : undefined,
});

export const assignIp = (client: Client, ip: string | number, server: number) =>
  client.act(`/primary_ips/${ip}`, "assign", { assignee_id: server, assignee_type: "server" });

export const primaryIp: Resource<State> = {
  framework: true,
  fields: {
    name: text(required),
    type: text(identifying),
    labels: labelsField("Invalid label. "),
    location: text({ ...computed, ...replaces }),
    datacenter: { ...refused("has been removed; use location"), ...computed },
    assigneeId: number({ computed: "always" }),
    assigneeType: text({ computed: "always" }),
    autoDelete: flag({ implied: false }),
    deleteProtection: flag({ implied: false }),
    ipAddress: text(computed),
    ipNetwork: text(computed),
  },
  checkInputs: (inputs) => exactlyOne(inputs, "location", "datacenter", "assigneeId"),
  async create(client, want, exists) {
    const reply = await client.send("POST", "/primary_ips", {
      name: want.name,
      type: want.type,
      labels: want.labels,
      auto_delete: want.autoDelete,
      location: want.location,
      ...(want.assigneeId && { assignee_id: want.assigneeId, assignee_type: "server" }),
    });
    const { id } = reply.primary_ip;
    exists(id);
    await client.settle(reply);
    if (want.deleteProtection) await protect(client, `/primary_ips/${id}`, true);
    return stateOf(await client.get("primary_ip", id));
  },
  async read(client, { id }) {
    const ip = await client.find("primary_ip", id);
    return ip && stateOf(ip);
  },
  async update(client, edit) {
    const { old, want, changed } = edit;
    const path = `/primary_ips/${want.id}`;
    if (changed("deleteProtection")) await protect(client, path, want.deleteProtection);
    if (changed("assigneeId") && old.assigneeId) await client.act(path, "unassign");
    if (changed("assigneeId") && want.assigneeId) await assignIp(client, want.id, want.assigneeId);
    const auto_delete = changed("autoDelete") ? want.autoDelete : undefined;
    return stateOf((await client.send("PUT", path, { ...nameAndLabels(edit), auto_delete })).primary_ip);
  },
  async remove(client, { id, assigneeId }) {
    const server = assigneeId ? await client.find("server", assigneeId) : undefined;
    if (server && [server.public_net.ipv4?.id, server.public_net.ipv6?.id].includes(Number(id))) {
      await client.act(`/servers/${server.id}`, "poweroff");
      await client.act(`/primary_ips/${id}`, "unassign");
      await client.act(`/servers/${server.id}`, "poweron");
    }
    const remove = () => client.send("DELETE", `/primary_ips/${id}`);
    await ignoring(client.retry(["conflict", "locked", "must_be_unassigned"], remove, 10), "not_found");
  },
};
