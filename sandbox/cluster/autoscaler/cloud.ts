/** The autoscaler's calls to Hetzner (cloudprovider/hetzner/hetzner_node_group.go and hetzner_servers_cache.go). */
import { randomBytes } from "node:crypto";
import type { Server, ServerType } from "../../hetzner";
import { HetznerClient } from "../model/hetzner-client";
import type { Group, Settings } from "./settings";

const GROUP_LABEL = "hcloud/node-group";
const CACHE_MS = 60_000;

export class Cloud {
  private readonly api: HetznerClient;
  private servers: Server[] = [];
  private types: ServerType[] = [];
  private listedAt = 0;

  constructor(
    endpoint: string,
    private readonly settings: Settings,
  ) {
    this.api = new HetznerClient(endpoint, settings.env.HCLOUD_TOKEN ?? "", (polls) => 500 * 2 ** polls);
  }

  async refresh(): Promise<void> {
    if (this.types.length === 0) this.types = await this.api.list("server_types");
    if (Date.now() - this.listedAt > CACHE_MS) await this.relist();
  }

  /** The label alone decides, in the whole project. */
  serversOf({ name }: Group): Server[] {
    return this.servers.filter(({ labels }) => labels[GROUP_LABEL] === name);
  }

  typeOf({ type }: Group): ServerType | undefined {
    return this.types.find(({ name }) => name === type);
  }

  /** @returns whether all of them came up */
  async buy(group: Group, count: number): Promise<boolean> {
    const results = await Promise.allSettled(Array.from({ length: count }, () => this.create(group)));
    await this.relist();
    return results.every(({ status }) => status === "fulfilled");
  }

  /** It neither switches the server off nor deletes its Node. */
  async remove({ id }: Server): Promise<void> {
    await this.api.send("DELETE", `/servers/${id}`);
    await this.relist();
  }

  private async relist(): Promise<void> {
    this.servers = await this.api.list("servers");
    this.listedAt = Date.now();
  }

  private async create(group: Group): Promise<void> {
    const { env, subnet } = this.settings;
    const architecture = this.typeOf(group)?.architecture ?? "";
    const image = group.imagesForArch[architecture === "arm" ? "arm64" : "amd64"];
    const network = Number(env.HCLOUD_NETWORK);
    await this.api.send("GET", `/images?name=${image}&architecture=${architecture}`);
    const { server } = await this.api.call("POST", "/servers", {
      name: `${group.name}-${randomBytes(8).toString("hex")}`,
      server_type: group.type,
      location: group.location,
      image,
      user_data: group.cloudInit,
      labels: { ...group.serverLabels, [GROUP_LABEL]: group.name },
      start_after_create: !subnet,
      networks: subnet ? [] : [network],
      ssh_keys: env.HCLOUD_SSH_KEY ? [Number(env.HCLOUD_SSH_KEY)] : [],
      firewalls: env.HCLOUD_FIREWALL ? [{ firewall: Number(env.HCLOUD_FIREWALL) }] : [],
      public_net: { enable_ipv4: env.HCLOUD_PUBLIC_IPV4 !== "false", enable_ipv6: env.HCLOUD_PUBLIC_IPV6 !== "false" },
    });
    if (!server || !subnet) return;
    try {
      await this.api.call("POST", `/servers/${server.id}/actions/attach_to_network`, { network, ip_range: subnet });
      await this.api.call("POST", `/servers/${server.id}/actions/poweron`);
    } catch (error) {
      await this.api.send("DELETE", `/servers/${server.id}`);
      throw error;
    }
  }
}
