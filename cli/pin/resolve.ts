/** Asks the registries and GitHub about everything that a release names. */
import type { Config } from "../../config/schema";
import { LONGHORN_RELEASES, UPSTREAM_DESKTOPS, type Release } from "../../config/schema/release";
import type { Problem } from "../../config/values/problems";
import { planGroups } from "../../plan/fleet/groups";
import { planNodes } from "../../plan/fleet/nodes";
import { emptyProject, findType, type Catalog } from "../../plan/fleet/project";
import { parseReference, withDigest } from "../../plan/kubernetes/image-reference";
import { Unavailable } from "./http";
import { k3sChecksums, type Architecture } from "./k3s";
import { manifestChecksum } from "./longhorn";
import type { Mirrors } from "./mirrors";
import { Repository } from "./repository";

export interface Request {
  architectures: Architecture[];
  mirrors: Mirrors;
  /** Follow the tags that have moved since they were pinned. */
  update?: boolean;
  /** Those outside the release, by their config keys. */
  addOnImages?: Record<string, string>;
}

export interface Resolution {
  /** Complete only if there are no problems. */
  pinned: Release;
  pinnedAddOnImages: Record<string, string>;
  problems: Problem[];
  notes: string[];
}

/** The nodes' architectures. The gateway does not count, since it runs no container. */
export function architecturesOf(config: Config, catalog: Catalog = emptyProject().catalog): Architecture[] {
  // A type that is newer than the catalog is known by its family.
  const isArm = (type: string) => (findType(catalog, type)?.architecture ?? (/^cax/.test(type) ? "arm" : "")) === "arm";
  const servers = [...planNodes(config), ...planGroups(config)];
  return [...new Set(servers.map(({ serverType }) => (isArm(serverType) ? "arm64" : "amd64")))].sort();
}

async function resolveImage(image: string, request: Request): Promise<{ pinned: string; note?: string }> {
  const reference = parseReference(image);
  const { tag, digest } = reference;
  const repository = new Repository(reference, request.mirrors);
  const tagged = tag && digest ? await repository.find(tag) : undefined;
  const follows = tagged && (request.update === true || tagged.digest === digest);
  const manifest = follows ? tagged : await repository.manifest(digest ?? tag ?? "latest");

  const missing = await repository.lacks(manifest, request.architectures);
  if (missing.length > 0) {
    const platforms = missing.map((architecture) => `linux/${architecture}`).join(" or ");
    throw new Unavailable(`it has no build for ${platforms}, which nodes of this stack need; change it or their type`);
  }
  const pinned = withDigest(reference, manifest.digest);
  if (!tag || !digest || follows) return { pinned };
  if (!tagged) return { pinned, note: `the tag ${tag} is gone, but the pinned digest can still be pulled` };
  return { pinned, note: `the tag ${tag} now names ${tagged.digest}; the pinned digest is what runs, until --update` };
}

/** A release that clawfleet knows needs none in the stack file. */
const longhornChecksum = async ({ longhorn }: Release, mirrors: Mirrors) => ({
  sha256: LONGHORN_RELEASES[longhorn] ? undefined : await manifestChecksum(longhorn, mirrors),
});

export async function resolveRelease(release: Release, request: Request): Promise<Resolution> {
  const failure = (key: string, value: string) => (error: unknown) => {
    if (!(error instanceof Unavailable)) throw error;
    return { problem: { key, value, fix: `but ${error.message}` } };
  };
  const { openclawDesktop, hermesDesktop } = { ...UPSTREAM_DESKTOPS, ...release.images };
  const wanted = [
    ...Object.entries({ ...release.images, openclawDesktop, hermesDesktop }).map(([name, image]) => ({
      name,
      key: `release.images.${name}`,
      image,
    })),
    ...Object.entries(request.addOnImages ?? {}).map(([key, image]) => ({ name: undefined, key, image })),
  ];
  const [k3s, longhorn, ...images] = await Promise.all([
    k3sChecksums(release.k3s, request.mirrors).catch(failure("release.k3s", release.k3s)),
    longhornChecksum(release, request.mirrors).catch(failure("release.longhorn", release.longhorn)),
    ...wanted.map(({ name, key, image }) =>
      resolveImage(image, request).then((found) => ({ name, key, ...found }), failure(key, image)),
    ),
  ]);
  const resolved = images.filter((image) => "pinned" in image);
  return {
    pinned: {
      ...release,
      k3sSha256: "problem" in k3s ? release.k3sSha256 : k3s,
      longhornSha256: "problem" in longhorn ? release.longhornSha256 : longhorn.sha256,
      images: {
        ...release.images,
        ...Object.fromEntries(resolved.flatMap(({ name, pinned }) => (name ? [[name, pinned]] : []))),
      },
    },
    pinnedAddOnImages: Object.fromEntries(resolved.flatMap(({ name, key, pinned }) => (name ? [] : [[key, pinned]]))),
    problems: [k3s, longhorn, ...images].flatMap((result) => ("problem" in result ? [result.problem] : [])),
    notes: resolved.flatMap(({ key, note }) => (note ? [`Note: ${key}: ${note}.`] : [])),
  };
}
