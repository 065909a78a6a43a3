// Finds each image: among the user's archives, else in its registry, else assembled from packages.
import path from "node:path";
import { userPath } from "../../../config/environment/invocation";
import { messageOf, SandboxError, type Log } from "../../system/log";
import { setting } from "../../system/paths";
import type { NodeTools } from "../tools";
import { readArchives } from "./archives";
import { assemble } from "./assemble";
import { canonical, repositoryOf, type Image } from "./image";
import { isOnLoopback, pull } from "./pull";
import { DNS_IMAGE, PAUSE_IMAGE, RECIPES, STAND_INS, type Role } from "./recipes";

export interface Found extends Image {
  /** Where it came from, in words. */
  origin: string;
  /** Why its registry did not give it. */
  refusal?: string;
}

function pullsAreOn(): boolean {
  const value = setting("CLAWFLEET_PULL") ?? "true";
  if (value === "true" || value === "false") return value === "true";
  throw new SandboxError(`CLAWFLEET_PULL is "${value}". Set it to "true" or "false", or leave it unset.`);
}

export class Catalog {
  private readonly found = new Map<string, Promise<Found>>();
  private readonly pulls = pullsAreOn();

  private constructor(
    /** By repository, so that any tag of a stack's images can be assembled. */
    private readonly roles: Map<string, Role>,
    private readonly archives: Map<string, Image>,
    private readonly tools: NodeTools,
    private readonly log: Log,
  ) {}

  /** @param images those of the stack */
  static async open(images: [Role, string][], tools: NodeTools, scratch: string, log: Log): Promise<Catalog> {
    const all: [Role, string][] = [...images, ["pause", PAUSE_IMAGE], ["coredns", DNS_IMAGE]];
    const dir = setting("CLAWFLEET_IMAGES");
    const archives = dir ? await readArchives(userPath(dir), path.join(scratch, "archives")) : new Map<string, Image>();
    return new Catalog(new Map(all.map(([role, image]) => [repositoryOf(image), role])), archives, tools, log);
  }

  find(reference: string): Promise<Found> {
    const key = canonical(reference);
    const image = this.found.get(key) ?? this.search(key);
    this.found.set(key, image);
    // The kubelet asks again later, and a registry may be back by then.
    image.catch(() => this.found.delete(key));
    return image;
  }

  private async search(reference: string): Promise<Found> {
    const archived = this.archives.get(reference);
    if (archived) return { ...archived, origin: "real, from CLAWFLEET_IMAGES" };

    let refusal: string | undefined;
    try {
      if (isOnLoopback(reference) || (this.pulls && !reference.startsWith("sandbox.invalid/"))) {
        return { ...(await pull(reference, this.log)), origin: "real, from its registry" };
      }
    } catch (error) {
      refusal = messageOf(error);
    }

    const role = this.roles.get(repositoryOf(reference));
    if (!role || reference.includes("@")) {
      const cure = role ? "Take its digest off, so that it can be assembled, or put" : "Put";
      throw new SandboxError(
        `${reference} cannot be pulled (${refusal ?? "CLAWFLEET_PULL is false"}). ${cure} it in CLAWFLEET_IMAGES.`,
      );
    }
    const image = await assemble(await RECIPES[role](this.tools, this.log));
    const origin = STAND_INS.includes(role) ? "a stand-in" : "the real program, in an image assembled from packages";
    return { ...image, origin, refusal };
  }
}
