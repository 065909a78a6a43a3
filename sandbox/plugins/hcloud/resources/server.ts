import { isGone } from "../../../hetzner/core/catalog";
import type { Server } from "../../../hetzner/core/types";
import type { Client } from "../core/client";
import { putNameAndLabels, unlessEmpty, type Resource } from "../core/resource";
import { attach, checkNetworks, updateNetworks } from "./server-networks";
import { fields, stateOf, type State } from "./server-state";

const isPrivateOnly = ({ publicNets }: State) =>
  publicNets?.some((net) => !net.ipv4Enabled && !net.ipv6Enabled) ?? false;

/** Looks up the type, image, keys and group one by one, with no cache. Stock is left to the API. */
async function creationBody(client: Client, want: State): Promise<object> {
  const type = await client.findByIdOrName("server_type", want.serverType);
  if (!type) throw new Error(`server type ${want.serverType} not found`);
  if (type.locations.some(({ name, deprecation }) => name === want.location && isGone(deprecation))) {
    throw new Error(`server type ${type.name} can no longer be ordered in ${want.location ?? ""}`);
  }
  const { architecture } = type;
  const image =
    want.image && (await client.findByIdOrName("image", want.image, { architecture, include_deprecated: "true" }));
  if (!image) throw new Error(`image ${want.image ?? ""} for architecture ${architecture} not found`);
  if (image.deprecation && !want.allowDeprecatedImages) {
    throw new Error(`image ${image.name} is deprecated; set allowDeprecatedImages to use it`);
  }
  const keys: number[] = [];
  for (const idOrName of want.sshKeys ?? []) {
    const key = await client.findByIdOrName("ssh_key", idOrName);
    if (!key) throw new Error(`SSH key not found: ${idOrName}`);
    keys.push(key.id);
  }
  const group = want.placementGroupId ? await client.get("placement_group", want.placementGroupId) : undefined;
  const net = want.publicNets?.[0];
  return {
    name: want.name,
    server_type: type.name,
    image: image.id,
    ssh_keys: unlessEmpty(keys),
    location: want.location,
    user_data: unlessEmpty(want.userData),
    start_after_create: isPrivateOnly(want) && want.networks?.length ? false : undefined,
    labels: want.labels,
    firewalls: unlessEmpty(want.firewallIds?.map((firewall) => ({ firewall }))),
    placement_group: group?.id,
    public_net: net && { enable_ipv4: net.ipv4Enabled, enable_ipv6: net.ipv6Enabled },
  };
}

const setProtection = (client: Client, path: string, want: State) =>
  client.act(path, "change_protection", { rebuild: want.rebuildProtection, delete: want.deleteProtection });

async function updateFirewalls(client: Client, found: Server, wanted: number[]): Promise<void> {
  const current = found.public_net.firewalls.map(({ id }) => id);
  const self = [{ type: "server", server: { id: found.id } }];
  for (const id of current.filter((one) => !wanted.includes(one))) {
    await client.act(`/firewalls/${id}`, "remove_from_resources", { remove_from: self });
  }
  for (const id of wanted.filter((one) => !current.includes(one))) {
    await client.act(`/firewalls/${id}`, "apply_to_resources", { apply_to: self });
  }
}

async function updatePlacement(client: Client, found: Server, group: number | undefined): Promise<void> {
  const path = `/servers/${found.id}`;
  if (found.placement_group && found.status !== "off") {
    throw new Error(
      "removing a running server from a placement group is currently not supported in the provider. " +
        "Power it off, update again, then power it on.",
    );
  }
  if (found.placement_group) await client.act(path, "remove_from_placement_group");
  if (group) await client.act(path, "add_to_placement_group", { placement_group: group });
}

export const server: Resource<State> = {
  fields,
  checkPlan: checkNetworks,
  async create(client, want, exists) {
    const reply = await client.send("POST", "/servers", await creationBody(client, want));
    const { id } = reply.server;
    const path = `/servers/${id}`;
    exists(id);
    await client.settle(reply);
    for (const net of want.networks ?? []) await attach(client, id, net);
    if (isPrivateOnly(want)) await client.act(path, "poweron");
    if (want.deleteProtection || want.rebuildProtection) await setProtection(client, path, want);
    return stateOf(await client.get("server", id), want);
  },
  async read(client, state) {
    const found = await client.find("server", state.id);
    return found && stateOf(found, state);
  },
  async update(client, edit) {
    const { old, want, changed } = edit;
    if (changed("publicNets")) throw new Error("The sandbox does not simulate a change of public addresses.");
    const found = await client.get("server", want.id);
    const path = `/servers/${found.id}`;
    await putNameAndLabels(client, path, edit);
    if (changed("serverType")) {
      if (found.status === "running") await client.act(path, "poweroff");
      await client.act(path, "change_type", { server_type: want.serverType, upgrade_disk: !want.keepDisk });
    }
    if (changed("firewallIds")) await updateFirewalls(client, found, want.firewallIds ?? []);
    if (changed("networks")) await updateNetworks(client, found, want.networks ?? []);
    if (changed("placementGroupId")) await updatePlacement(client, found, want.placementGroupId);
    if (changed("deleteProtection") || changed("rebuildProtection")) await setProtection(client, path, want);
    const state = stateOf(await client.get("server", want.id), want);
    // So a half-created server goes on claiming a network that it never joined.
    return changed("networks") ? state : { ...state, networks: old.networks };
  },
  async remove(client, { id }) {
    await client.settle(await client.send("DELETE", `/servers/${id}`));
  },
};
