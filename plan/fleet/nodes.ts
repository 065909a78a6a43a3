import { createHash } from "node:crypto";
import type { Config } from "../../config/schema";
import { CONTROL_PLANE } from "../../config/schema/fleet";
import { NO_ACTIONS } from "../../config/schema/nodes";
import { allPools, needsGateway, poolsFor, type NamedPool } from "../../config/schema/pools";
import type { Taint } from "../../config/values/scheduling";
import { LABELS } from "../names/labels";
import { selectedLabels } from "./balancers";
import type { LiveServer } from "./project";

/** Hetzner's limit for a spread placement group. */
const GROUP_SIZE = 10;

export interface ServerPlan {
  /** It is unique in the stack, and the server's URN ends with it. */
  id: string;
  /** The name at Hetzner, of the host and of the Kubernetes node. */
  name: string;
  /** The config keys that describe the server and that set its type, for messages. */
  key: string;
  typeKey: string;
  pool: string;
  serverType: string;
  image: string;
  location: string;
  /** Its labels at Hetzner, except for the one that names the fleet. */
  serverLabels: Record<string, string>;
}

export interface NodePlan extends ServerPlan {
  slot: number;
  role: "server" | "agent";
  placementGroup: string;
  labels: Record<string, string>;
  taints: Taint[];
  storage: boolean;
  /** The size of the Hetzner Volume that is its Longhorn disk, if it has one. */
  volumeGib?: number;
  private: boolean;
  web: boolean;
  actions: { cordon: boolean; drain: boolean; graceSeconds: number };
}

type Hardware = Pick<ServerPlan, "serverType" | "image" | "location"> & { generation: number; replace?: number };

/**
 * A hash of the settings that a server cannot change. Deployed servers' names hold it, so its formula must never
 * change. The fleet's name is in it because stack `a` with pool `b-c` and stack `a-b` with pool `c` may share a Hetzner
 * project.
 */
export function fingerprint(fleet: string, { serverType, image, location, generation, replace = 0 }: Hardware): string {
  const text = [fleet, serverType, image, location, generation, replace].join(" ");
  return createHash("sha256").update(text).digest("hex").slice(0, 5);
}

function serverLabels(config: Pick<Config, "loadBalancers">, pool: NamedPool, web: boolean): Record<string, string> {
  const isServer = pool.name === CONTROL_PLANE;
  return {
    ...selectedLabels(config, pool.labels),
    [LABELS.pool]: pool.name,
    [LABELS.role]: isServer ? "server" : "agent",
    ...(isServer && { [LABELS.api]: "true" }),
    ...(web && { [LABELS.web]: "true" }),
    ...(pool.private && { [LABELS.private]: "true" }),
    ...(pool.volume && { [LABELS.volume]: "true" }),
  };
}

function planNode(
  config: Pick<Config, "name" | "nodes" | "loadBalancers">,
  pool: NamedPool,
  slot: number,
  web: boolean,
): NodePlan {
  const { name: fleet } = config;
  const { key, locations, generation, storage, taints } = pool;
  const own = config.nodes[`${pool.name}-${slot}`];
  const { serverType = pool.serverType, image = pool.image, replace, cordon, drain, graceSeconds } = own ?? NO_ACTIONS;
  const typeKey = `${own?.serverType ? `nodes.${pool.name}-${slot}` : key}.serverType`;
  const location = locations[(slot - 1) % locations.length] ?? "fsn1";
  const hash = fingerprint(fleet, { serverType, image, location, generation, replace });
  const id = `${pool.name}-${slot}-${hash}`;
  return {
    id,
    name: `${fleet}-${id}`,
    key,
    typeKey,
    pool: pool.name,
    slot,
    role: pool.name === CONTROL_PLANE ? "server" : "agent",
    serverType,
    image,
    location,
    // A running server cannot change groups, so its group depends only on what is in its name.
    placementGroup: `${pool.name}-${hash}-${Math.ceil(slot / GROUP_SIZE)}`,
    labels: { ...pool.labels, ...(storage && { [LABELS.storage]: "true" }) },
    serverLabels: serverLabels(config, pool, web),
    taints,
    storage,
    ...(pool.volume && { volumeGib: pool.volume }),
    private: pool.private,
    web,
    actions: { cordon: cordon || drain, drain, graceSeconds },
  };
}

/** Every node, the control plane first. */
export function planNodes(
  config: Pick<Config, "name" | "controlPlane" | "nodePools" | "app" | "workloads" | "nodes" | "loadBalancers">,
): NodePlan[] {
  const pools = allPools(config);
  const serving = poolsFor(pools, config.workloads.edge.pool);
  return pools.flatMap((pool) =>
    Array.from({ length: pool.count }, (_, i) => planNode(config, pool, i + 1, serving.includes(pool))),
  );
}

/**
 * Plans the gateway: a small firewalled server that stands in front of a private API balancer, and through which
 * private nodes reach the internet.
 */
export function planGateway(
  config: Pick<Config, "name" | "access" | "controlPlane" | "nodePools" | "app">,
  location: string,
  live: LiveServer[] = [],
): ServerPlan | undefined {
  if (!needsGateway(config)) return undefined;
  const { name, access } = config;
  const smallest = location === "ash" || location === "hil" ? "cpx11" : "cpx02";
  const hardware = { serverType: access.gateway.serverType ?? smallest, image: "ubuntu-24.04", location };
  const id = `gateway-${fingerprint(name, { ...hardware, generation: access.gateway.generation })}`;
  // A gateway keeps the firewall rules of its first boot, so one from a release without NAT never gets it.
  const labels = live.find((server) => server.name === `${name}-${id}`)?.labels;
  const hasNat = !labels || LABELS.nat in labels;
  return {
    id,
    name: `${name}-${id}`,
    key: "access.gateway",
    typeKey: "access.gateway.serverType",
    pool: "gateway",
    serverLabels: { [LABELS.role]: "gateway", ...(hasNat && { [LABELS.nat]: "true" }) },
    ...hardware,
  };
}
