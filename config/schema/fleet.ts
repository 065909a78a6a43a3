/** What several sections say about Hetzner's servers: locations, types, images and the keys of a pool. */
import { flag, integer, list, oneOf, word } from "../values";
import { volumeSize } from "../values/quantities";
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

export const location = oneOf("a Hetzner location", Object.keys(ZONES) as Location[]);
export const serverType = word(/^[a-z]+\d+$/, "but must name a Hetzner server type, such as cpx32");
export const generation = integer(0, 1_000_000).default(1);
export const osImage = oneOf("an image that clawfleet can boot", ["ubuntu-22.04", "ubuntu-24.04", "ubuntu-26.04"]);

// Node names are derived from serverType, image, locations and generation, so a change of one of these defaults would
// replace users' servers.
export const servers = {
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
