import { createHash } from "node:crypto";
import type { Target } from "../../../hetzner/core/types";
import type { Props } from "../../protocol/serve";
import { HcloudError, ignoring, type Client } from "../core/client";
import {
  computed,
  flag,
  identifying,
  isAbsent,
  number,
  oneOf,
  replaces,
  required,
  snakeCase,
  text,
} from "../core/fields";
import { unlessEmpty, type Resource } from "../core/resource";

type State = {
  loadBalancerId: number;
  type: string;
  serverId?: number | null;
  labelSelector?: string | null;
  ip?: string | null;
  usePrivateIp?: boolean;
};

const sha256 = (value: string) => createHash("sha256").update(value).digest("hex");

function idOf({ type, loadBalancerId, serverId, labelSelector, ip }: State): string {
  if (type === "server") return `lb-srv-tgt-${serverId ?? 0}-${loadBalancerId}`;
  if (type === "ip") return `lb-ip-tgt-${sha256(ip ?? "")}-${loadBalancerId}`;
  return `lb-label-selector-tgt-${sha256(labelSelector ?? "")}-${loadBalancerId}`;
}

const bodyOf = ({ type, serverId, labelSelector, ip }: State) => ({
  type,
  server: serverId ? { id: serverId } : undefined,
  label_selector: labelSelector ? { selector: labelSelector } : undefined,
  ip: ip ? { ip } : undefined,
});

function stateOf(loadBalancerId: number, target: Target): State {
  const { type } = target;
  if (type === "ip") return { loadBalancerId, type, ip: target.ip.ip };
  const what = type === "server" ? { serverId: target.server.id } : { labelSelector: target.label_selector.selector };
  return { loadBalancerId, type, ...what, usePrivateIp: target.use_private_ip };
}

async function find(client: Client, id: string): Promise<State | undefined> {
  const balancer = await client.find("load_balancer", id.slice(id.lastIndexOf("-") + 1));
  return balancer?.targets.map((target) => stateOf(balancer.id, target)).find((state) => idOf(state) === id);
}

async function add(client: Client, want: State): Promise<void> {
  const { id } = await client.get("load_balancer", want.loadBalancerId);
  if (want.type === "server") await client.get("server", want.serverId ?? 0);
  // Only a server target waits for the balancer's network.
  if (want.type === "server" && want.usePrivateIp) {
    await client.retry(["load_balancer_not_attached_to_network"], async () => {
      if ((await client.get("load_balancer", id)).private_net.length > 0) return;
      throw new HcloudError("load_balancer_not_attached_to_network", `load balancer ${id} is in no network`);
    });
  }
  const body = { ...bodyOf(want), use_private_ip: unlessEmpty(want.usePrivateIp) };
  await ignoring(client.act(`/load_balancers/${id}`, "add_target", body), "target_already_defined");
}

async function remove(client: Client, { id }: { id: string }): Promise<void> {
  const found = await find(client, id);
  if (found) await client.act(`/load_balancers/${found.loadBalancerId}`, "remove_target", bodyOf(found), ["locked"]);
}

function checkInputs(inputs: Props): string | undefined {
  const given = ["ip", "labelSelector", "serverId"].filter((key) => !isAbsent(inputs[key])).map(snakeCase);
  const [start, all] = ['Invalid combination of arguments. "server_id":', "`ip,label_selector,server_id`"];
  if (given.length === 0) return `${start} one of ${all} must be specified`;
  if (given.length > 1)
    return `${start} only one of ${all} can be specified, but \`${given.join(",")}\` were specified`;
  if (isAbsent(inputs.ip) || isAbsent(inputs.usePrivateIp)) return undefined;
  return 'Conflicting configuration arguments. "ip": conflicts with use_private_ip';
}

export const loadBalancerTarget: Resource<State> = {
  fields: {
    loadBalancerId: number(identifying),
    type: text({ ...required, check: oneOf("server", "label_selector", "ip") }),
    serverId: number(replaces),
    labelSelector: text(replaces),
    ip: text(replaces),
    usePrivateIp: flag(computed),
  },
  checkInputs,
  async create(client, want, exists) {
    await add(client, want);
    exists(idOf(want));
    return { usePrivateIp: want.usePrivateIp ?? false };
  },
  read: (client, { id }) => find(client, id),
  async update(client, { old, want }) {
    await remove(client, old);
    await add(client, want);
    return {};
  },
  remove,
};
