import { isIP } from "node:net";
import type { LoadBalancer } from "../../../hetzner/core/types";
import { HcloudError, ignoring, type Client } from "../core/client";
import {
  block,
  computed,
  exactlyOne,
  flag,
  identifying,
  labelsField,
  number,
  oneOf,
  replaces,
  required,
  text,
} from "../core/fields";
import {
  ATTACH_RETRIES,
  DETACH_RETRIES,
  protect,
  putNameAndLabels,
  requireSplitId,
  type Named,
  type Resource,
} from "../core/resource";

type BalancerState = Named & {
  loadBalancerType: string;
  location?: string;
  networkZone?: string;
  algorithm?: { type?: string };
  deleteProtection: boolean;
  ipv4?: string;
  ipv6?: string;
  networkId?: number;
  networkIp?: string;
  targets?: { type: string; serverId?: number }[];
};

const stateOf = (found: LoadBalancer): BalancerState => ({
  name: found.name,
  labels: found.labels,
  loadBalancerType: found.load_balancer_type.name,
  location: found.location.name,
  networkZone: found.location.network_zone,
  algorithm: found.algorithm,
  deleteProtection: found.protection.delete,
  ipv4: found.public_net.ipv4.ip,
  ipv6: found.public_net.ipv6.ip,
  networkId: found.private_net[0]?.network,
  networkIp: found.private_net[0]?.ip,
  targets: found.targets.map((to) => ({ type: to.type, serverId: to.type === "server" ? to.server.id : 0 })),
});

export const loadBalancer: Resource<BalancerState> = {
  fields: {
    name: text(required),
    loadBalancerType: text(required),
    labels: labelsField(),
    location: text({ ...computed, ...replaces }),
    networkZone: text({ ...computed, ...replaces }),
    algorithm: block({ type: text({ ...computed, check: oneOf("round_robin", "least_connections") }) }, computed),
    deleteProtection: flag({ default: false }),
    ipv4: text(computed),
    ipv6: text(computed),
    networkId: number(computed),
    networkIp: text(computed),
    targets: block({ type: text(), serverId: number(), usePrivateIp: flag() }, { many: "set", ...computed }),
  },
  checkInputs: ({ targets }) => (targets ? "The sandbox has no inline targets; use LoadBalancerTarget." : undefined),
  async create(client, want, exists) {
    const reply = await client.send("POST", "/load_balancers", {
      name: want.name,
      load_balancer_type: want.loadBalancerType,
      location: want.location,
      network_zone: want.networkZone,
      algorithm: want.algorithm?.type ? want.algorithm : undefined,
      labels: want.labels,
    });
    const { id } = reply.load_balancer;
    exists(id);
    await client.settle(reply);
    if (want.deleteProtection) await protect(client, `/load_balancers/${id}`, true);
    return stateOf(await client.get("load_balancer", id));
  },
  async read(client, { id }) {
    const found = await client.find("load_balancer", id);
    return found && stateOf(found);
  },
  async update(client, edit) {
    const { want, changed } = edit;
    const path = `/load_balancers/${(await client.get("load_balancer", want.id)).id}`;
    await putNameAndLabels(client, path, edit);
    if (changed("loadBalancerType"))
      await client.act(path, "change_type", { load_balancer_type: want.loadBalancerType });
    if (changed("algorithm")) await client.act(path, "change_algorithm", want.algorithm);
    if (changed("deleteProtection")) await protect(client, path, want.deleteProtection);
    return stateOf(await client.get("load_balancer", want.id));
  },
  async remove(client, { id }) {
    // The reply's action is newer than the official provider, which does not wait for it.
    if (await client.find("load_balancer", id)) await client.send("DELETE", `/load_balancers/${id}`);
  },
};

type AttachmentState = {
  loadBalancerId: number;
  networkId?: number;
  subnetId?: string;
  ip?: string;
  enablePublicInterface: boolean;
};

const netOf = (found: LoadBalancer | undefined, id: number | undefined) =>
  found?.private_net.find(({ network }) => network === id);

async function setPublicInterface(client: Client, found: LoadBalancer, enabled: boolean): Promise<void> {
  if (found.public_net.enabled === enabled) return;
  await client.act(`/load_balancers/${found.id}`, `${enabled ? "enable" : "disable"}_public_interface`);
}

const checkIp = (value: string) =>
  isIP(value)
    ? undefined
    : "Invalid IP Address String Value. A string value was provided that is not valid IPv4 or IPv6 string format " +
      `(RFC 791, RFC 4291). Given Value: ${value} Error: ParseAddr("${value}"): unable to parse IP`;

export const loadBalancerNetwork: Resource<AttachmentState> = {
  framework: true,
  fields: {
    loadBalancerId: number(identifying),
    networkId: number({ ...computed, ...replaces }),
    subnetId: text(replaces),
    ip: text({ ...computed, ...replaces, check: checkIp }),
    enablePublicInterface: flag({ implied: true }),
  },
  checkInputs: (inputs) => exactlyOne(inputs, "networkId", "subnetId"),
  async create(client, { loadBalancerId, subnetId, ip, ...want }, exists) {
    const subnet = subnetId ? requireSplitId(subnetId) : undefined;
    const network = subnet?.network ?? want.networkId ?? 0;
    const body = { network, ip, ip_range: subnet?.range };
    // "Already attached" passes for success, whichever network and address that is.
    const attached = client.act(`/load_balancers/${loadBalancerId}`, "attach_to_network", body, ATTACH_RETRIES);
    await ignoring(attached, "load_balancer_already_attached");
    exists(`${loadBalancerId}-${network}`);
    const found = await client.get("load_balancer", loadBalancerId);
    await setPublicInterface(client, found, want.enablePublicInterface);
    return { networkId: network, ip: netOf(found, network)?.ip };
  },
  async read(client, { id }) {
    const [loadBalancerId = 0, networkId] = id.split("-").map(Number);
    const found = await client.find("load_balancer", loadBalancerId);
    const net = netOf(found, networkId);
    return found && net && { loadBalancerId, networkId, ip: net.ip, enablePublicInterface: found.public_net.enabled };
  },
  async update(client, { want }) {
    await setPublicInterface(
      client,
      await client.get("load_balancer", want.loadBalancerId),
      want.enablePublicInterface,
    );
    return {};
  },
  async remove(client, { id }) {
    const [balancer = 0, network] = id.split("-").map(Number);
    const detached = client.act(`/load_balancers/${balancer}`, "detach_from_network", { network }, DETACH_RETRIES);
    await ignoring(detached, "not_found", "load_balancer_not_attached_to_network");
    await client.retry(["still_attached"], async () => {
      if (!netOf(await client.find("load_balancer", balancer), network)) return;
      throw new HcloudError("still_attached", `load balancer ${balancer} has not left the network`);
    });
  },
};
