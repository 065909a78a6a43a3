/** The hardware: network, servers and balancers. */
import { z } from "zod";
import { privateRange } from "./addresses";
import { labels, taints } from "./scheduling";
import { defaulted, dictionary, flag, integer, list, oneOf, section, word } from "./values";

export const ZONES = {
  fsn1: "eu-central",
  nbg1: "eu-central",
  hel1: "eu-central",
  ash: "us-east",
  hil: "us-west",
  sin: "ap-southeast",
} as const;
export type Location = keyof typeof ZONES;

export const BALANCER_TARGETS = { lb11: 25, lb21: 75, lb31: 150 } as const;
export type BalancerType = keyof typeof BALANCER_TARGETS;

export const MAX_SERVERS = 100;
export const CONTROL_PLANE = "control";
const RESERVED_POOLS = [CONTROL_PLANE, "gateway"];

const location = oneOf("a Hetzner location", Object.keys(ZONES) as Location[]);
export const serverType = word(/^[a-z]+\d+$/, "but must name a Hetzner server type, such as cpx32");
export const generation = integer(0, 1_000_000).default(1);
export const osImage = oneOf("an image that clawfleet can boot", ["ubuntu-22.04", "ubuntu-24.04", "ubuntu-26.04"]);

// The defaults of serverType, image, locations and generation are part of node names: a change rolls users' fleets.
const servers = {
  serverType: serverType.default("cpx32"),
  image: osImage.default("ubuntu-24.04"),
  locations: list(location)
    .refine((all) => all.length > 0, { error: "but must name at least one location, such as fsn1" })
    .default(["fsn1"]),
  generation,
  labels,
  taints,
};

export const network = defaulted({
  cidr: privateRange(8, 24).default("10.0.0.0/16"),
  podCidr: privateRange(16, 22).default("10.42.0.0/16"),
  serviceCidr: privateRange(12, 24).default("10.43.0.0/16"),
});

export const planeSize = integer(1, 7);

export const controlPlane = defaulted({
  count: planeSize.default(1),
  ...servers,
  // Not derived from the pools: adding one must change nothing about these nodes.
  schedulable: flag.default(true),
  storage: flag.optional(),
}).transform((plane) => ({ ...plane, storage: plane.storage ?? plane.schedulable }));

function checkPoolName(name: string): string | undefined {
  if (RESERVED_POOLS.includes(name)) return "a name that clawfleet uses for servers of its own; choose another";
  if (/^[a-z]([a-z0-9-]{0,18}[a-z0-9])?$/.test(name)) return undefined;
  return "but a pool's name goes into host names; use up to 20 lower-case letters, digits and hyphens, a letter first";
}

const pool = section({ count: integer(0, 1000).default(1), ...servers, storage: flag.default(true) });
export type Pool = z.output<typeof pool>;

export const nodePools = dictionary("{ workers: { count: 3 } }, keyed by pool name", checkPoolName, pool);

const balancerType = oneOf("a balancer type", Object.keys(BALANCER_TARGETS) as BalancerType[]);
export const loadBalancers = defaulted({
  location: location.optional(),
  api: defaulted({ type: balancerType.default("lb11") }),
  web: defaulted({ type: balancerType.default("lb11") }),
});

export const timeouts = defaulted({
  joinSeconds: integer(5, 86_400).default(900),
  drainSeconds: integer(5, 86_400).default(1800),
});
