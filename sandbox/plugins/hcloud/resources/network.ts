import { anyCidr, canonical } from "../../../hetzner/core/ranges";
import type { Network } from "../../../hetzner/core/types";
import { ignoring, type Client } from "../core/client";
import {
  alwaysOff,
  computed,
  flag,
  identifying,
  labelsField,
  number,
  oneOf,
  replaces,
  required,
  text,
} from "../core/fields";
import { protect, putNameAndLabels, requireSplitId, type Named, type Resource } from "../core/resource";

const BUSY = ["conflict", "locked"];

const isCidr = (value: string) => anyCidr.safeParse(value).success;

/** Go's parser drops host bits, so they never reach the API. */
function parseCidr(value: string): string {
  if (!isCidr(value)) throw new Error(`invalid CIDR address: ${value}`);
  return canonical(value);
}

type NetworkState = Named & { ipRange: string; deleteProtection: boolean; exposeRoutesToVswitch: boolean };

const stateOf = (found: Network): NetworkState => ({
  name: found.name,
  labels: found.labels,
  ipRange: found.ip_range,
  deleteProtection: found.protection.delete,
  exposeRoutesToVswitch: found.expose_routes_to_vswitch,
});

export const network: Resource<NetworkState> = {
  fields: {
    name: text(required),
    ipRange: text({
      ...identifying,
      check: (value, path) =>
        isCidr(value)
          ? undefined
          : `expected "${path}" to be a valid CIDR Value, got ${value}: invalid CIDR address: ${value}`,
    }),
    labels: labelsField(),
    deleteProtection: flag({ default: false }),
    exposeRoutesToVswitch: alwaysOff,
  },
  async create(client, want, exists) {
    const { network: made } = await client.send("POST", "/networks", {
      name: want.name,
      ip_range: parseCidr(want.ipRange),
      labels: want.labels,
      expose_routes_to_vswitch: want.exposeRoutesToVswitch,
    });
    exists(made.id);
    if (want.deleteProtection) await protect(client, `/networks/${made.id}`, true);
    return stateOf(await client.get("network", made.id));
  },
  async read(client, { id }) {
    const found = await client.find("network", id);
    return found && stateOf(found);
  },
  async update(client, edit) {
    const { want, changed } = edit;
    const path = `/networks/${(await client.get("network", want.id)).id}`;
    await putNameAndLabels(client, path, edit);
    if (changed("deleteProtection")) await protect(client, path, want.deleteProtection);
    return stateOf(await client.get("network", want.id));
  },
  remove: (client, { id }) => ignoring(client.send("DELETE", `/networks/${id}`), "not_found"),
};

type SubnetState = {
  networkId: number;
  type: string;
  networkZone: string;
  ipRange: string;
  gateway?: string;
  vswitchId?: number | null;
};

async function readSubnet(client: Client, id: string): Promise<SubnetState | undefined> {
  const { network: networkId, range } = requireSplitId(id);
  const subnet = (await client.find("network", networkId))?.subnets.find(({ ip_range }) => ip_range === range);
  if (!subnet) return undefined;
  const { type, gateway, network_zone, vswitch_id } = subnet;
  return { networkId, type, gateway, ipRange: range, networkZone: network_zone, vswitchId: vswitch_id };
}

export const networkSubnet: Resource<SubnetState> = {
  fields: {
    networkId: number(identifying),
    type: text({ ...identifying, check: oneOf("cloud", "server", "vswitch") }),
    networkZone: text(identifying),
    ipRange: text(identifying),
    vswitchId: number(replaces),
    gateway: text(computed),
  },
  async create(client, want, exists) {
    const ip_range = parseCidr(want.ipRange);
    const body = { type: want.type, ip_range, network_zone: want.networkZone, vswitch_id: want.vswitchId };
    await client.act(`/networks/${want.networkId}`, "add_subnet", body, BUSY);
    const id = `${want.networkId}-${ip_range}`;
    exists(id);
    return (await readSubnet(client, id)) ?? {};
  },
  read: (client, { id }) => readSubnet(client, id),
  async remove(client, { id, networkId, ipRange }) {
    const start = async () => {
      if (!(await readSubnet(client, id))) throw new Error(`network subnet ${id} not found`);
      return client.send("POST", `/networks/${networkId}/actions/delete_subnet`, { ip_range: ipRange });
    };
    // A subnet that still has members after most of an hour is dropped from the state.
    const reply = await ignoring(client.retry([...BUSY, "service_error"], start, 50), "service_error");
    if (reply) await client.settle(reply);
  },
};

type RouteState = { networkId: number; destination: string; gateway: string };

async function readRoute(client: Client, id: string): Promise<RouteState | undefined> {
  const { network: networkId, range } = requireSplitId(id);
  const route = (await client.find("network", networkId))?.routes.find(({ destination }) => destination === range);
  return route && { networkId, ...route };
}

export const networkRoute: Resource<RouteState> = {
  fields: { networkId: number(identifying), destination: text(identifying), gateway: text(identifying) },
  async create(client, { networkId, gateway, ...want }, exists) {
    const destination = parseCidr(want.destination);
    await client.act(`/networks/${networkId}`, "add_route", { destination, gateway }, BUSY);
    const id = `${networkId}-${destination}`;
    exists(id);
    return (await readRoute(client, id)) ?? {};
  },
  read: (client, { id }) => readRoute(client, id),
  async remove(client, { id }) {
    const route = await readRoute(client, id);
    if (!route) return;
    const { networkId, ...body } = route;
    await client.act(`/networks/${networkId}`, "delete_route", body, BUSY);
  },
};
