// `--containers`: what turns the sandbox's servers into real nodes.
import { mkdirSync } from "node:fs";
import path from "node:path";
import { MONITORING_IMAGES, monitoringImages } from "../../config/schema/monitoring";
import { DEFAULT_IMAGES, release } from "../../config/schema/release";
import type { ClustersOptions } from "../cluster";
import type { StackFile } from "../stack/file";
import { sectionOf } from "../stack/needs";
import { messageOf, SandboxError, type Log } from "../system/log";
import { Catalog } from "./images/catalog";
import { DNS_IMAGE, PAUSE_IMAGE, RECIPES, type Role } from "./images/recipes";
import { imageRegistry } from "./images/registry";
import { Nodes } from "./nodes";
import { acquireNodeTools, requireNodeHost } from "./tools";

export interface Containers {
  /** Returns what makes the nodes of each new cluster, whose pods reach the S3 server at this endpoint. */
  nodesWith: (s3Endpoint: string) => ClustersOptions["realNodes"];
  /** Those of each cluster so far, oldest first. */
  clusters: Nodes[];
}

/** Refuses what cannot run in containers, before anything is installed. */
export function checkContainers(stack: StackFile): void {
  const key = ["cluster", "csi"].find((name) => sectionOf(stack, name));
  if (key) throw new SandboxError(`--containers cannot run a stack that sets \`${key}\`. Leave out one or the other.`);
  requireNodeHost();
}

function imagesOf(stack: StackFile): [Role, string][] {
  // The program refuses a wrong release, with a better message than the sandbox could give.
  const images = release.safeParse(sectionOf(stack, "release") ?? {}).data?.images ?? DEFAULT_IMAGES;
  return Object.entries(images).filter((entry): entry is [Role, string] => entry[0] in RECIPES);
}

function monitoringImagesOf(stack: StackFile): [Role, string][] {
  const images = monitoringImages.safeParse(sectionOf(stack, "monitoring")?.images).data ?? MONITORING_IMAGES;
  return Object.entries(images) as [Role, string][];
}

/** Gets the stack's images, and says which of them are real. */
async function announce(images: [Role, string][], catalog: Catalog, log: Log): Promise<void> {
  const found = await Promise.all(images.map(async ([, name]) => ({ name, ...(await catalog.find(name)) })));
  const width = Math.max(...found.map(({ name }) => name.length));
  log(["Images:", ...found.map(({ name, origin }) => `  ${name.padEnd(width)}  ${origin}`)].join("\n"));
  const refused = found.find(({ refusal }) => refusal);
  if (refused) log(`Not every image could be pulled. For ${refused.name} the reason was: ${refused.refusal ?? ""}`);
}

export async function prepareContainers(stack: StackFile, binDir: string, dir: string, log: Log): Promise<Containers> {
  mkdirSync(dir);
  const tools = await acquireNodeTools(log);
  const [always, optional] = [imagesOf(stack), monitoringImagesOf(stack)];
  const catalog = await Catalog.open([...always, ...optional], tools, dir, log);
  // If monitoring is switched on later, its images are made when a node asks for them.
  const images = sectionOf(stack, "monitoring") ? [...always, ...optional] : always;
  await Promise.all([announce(images, catalog, log), catalog.find(PAUSE_IMAGE), catalog.find(DNS_IMAGE)]);

  const registry = imageRegistry((reference) => catalog.find(reference), log);
  const clusters: Nodes[] = [];
  return {
    clusters,
    nodesWith: (s3Endpoint) => (onError) => {
      const own = path.join(dir, String(clusters.length + 1));
      const report = (error: unknown) => {
        log(messageOf(error));
        onError(error);
      };
      const nodes = new Nodes({ dir: own, tools, binDir, registry, s3Endpoint, onError: report });
      clusters.push(nodes);
      return nodes;
    },
  };
}
