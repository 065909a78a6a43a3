/** The hardware: network, servers and balancers. */
import { z } from "zod";
import { defaulted, dictionary, flag, integer, list, oneOf, section, word } from "../values";
import { privateRange } from "../values/addresses";
import { volumeSize } from "../values/quantities";
import { routes } from "../values/routes";
import { labels, taints } from "../values/scheduling";

export const ZONES = {
  fsn1: "eu-central",
  nbg1: "eu-central",
  hel1: "eu-central",
  ash: "us-east",
  hil: "us-west",
  sin: "ap-southeast",
} as const;
export type Location = keyof typeof ZONES;

export const MAX_SERVERS = 100;
export const CONTROL_PLANE = "control";
const RESERVED_POOLS = [CONTROL_PLANE, "gateway"];

export const location = oneOf("a Hetzner location", Object.keys(ZONES) as Location[]);
export const serverType = word(/^[a-z]+\d+$/, "but must name a Hetzner server type, such as cpx32");
export const generation = integer(0, 1_000_000).default(1);
export const osImage = oneOf("an image that clawfleet can boot", ["ubuntu-22.04", "ubuntu-24.04", "ubuntu-26.04"]);

// The defaults of serverType, image, locations and generation are part of node names: a change rolls users' fleets.
const servers = {
  serverType: serverType.default("cpx32").describe("Hetzner's server type; a change replaces the nodes one at a time."),
  image: osImage
    .default("ubuntu-24.04")
    .describe("The operating system; a change replaces the nodes. Ubuntu 26.04 is untested."),
  locations: list(location)
    .refine((all) => all.length > 0, { error: "but must name at least one location, such as fsn1" })
    .default(["fsn1"])
    .describe("The locations that the nodes take in turn."),
  generation: generation.describe("Raise it to replace every node of the pool."),
  labels: labels.describe("Labels of the Kubernetes nodes."),
  taints: taints.describe("Taints of the Kubernetes nodes, each as key=value:Effect."),
  private: flag.default(false).describe("Whether the nodes have no public address, and go out through the gateway."),
  volume: volumeSize
    .refine((gib) => gib >= 10 && gib <= 10_240, { error: "but a Hetzner Volume holds from 10Gi to 10Ti" })
    .optional()
    .describe("The size of a Hetzner Volume on each node, to hold Longhorn's data in place of the root disk."),
};

export const network = defaulted({
  cidr: privateRange(8, 24).default("10.0.0.0/16").describe("The private network's range, which can never change."),
  podCidr: privateRange(16, 22)
    .default("10.42.0.0/16")
    .describe("The pods' range, a /24 for each node, which can never change."),
  serviceCidr: privateRange(12, 24).default("10.43.0.0/16").describe("The Services' range, which can never change."),
  routes: routes.describe("Routes to other networks, through hosts of yours in this one."),
}).describe("The private network.");

export const planeSize = integer(1, 7);

export const controlPlane = defaulted({
  count: planeSize.optional().describe("How many servers run etcd and the API: 1, 3, 5 or 7. By default 1."),
  ...servers,
  // Not derived from the pools: adding one must change nothing about these nodes.
  schedulable: flag.default(true).describe("Whether workloads may run on these nodes."),
  storage: flag.optional().describe("Whether these nodes hold volume replicas; by default as schedulable."),
})
  .transform(({ count, ...plane }) => ({
    ...plane,
    count: count ?? 1,
    ...(count === undefined && { countLeftOut: true }),
    storage: plane.storage ?? plane.schedulable,
  }))
  .describe("The servers that run Kubernetes itself.");

function checkPoolName(name: string): string | undefined {
  if (RESERVED_POOLS.includes(name)) return "a name that clawfleet uses for servers of its own; choose another";
  if (/^[a-z]([a-z0-9-]{0,18}[a-z0-9])?$/.test(name)) return undefined;
  return "but a pool's name goes into host names; use up to 20 lower-case letters, digits and hyphens, a letter first";
}

const pool = section({
  count: integer(0, 1000).default(1).describe("How many nodes the pool has."),
  ...servers,
  storage: flag.default(true).describe("Whether its nodes hold volume replicas."),
});
export type Pool = z.output<typeof pool>;

export const nodePools = dictionary("{ workers: { count: 3 } }, keyed by pool name", checkPoolName, pool).describe(
  "Pools of worker nodes, keyed by name.",
);

export const timeouts = defaulted({
  joinSeconds: integer(5, 86_400)
    .default(900)
    .describe("How long a node may take to join, or to come back from an update."),
  drainSeconds: integer(5, 86_400)
    .default(1800)
    .describe("How long a node may take to hand over its replicas, and again its pods."),
}).describe("How long `up` waits for nodes.");
