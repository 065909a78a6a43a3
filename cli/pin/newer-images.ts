/** The newer tags of an image. */
import { isOlder, versionParts } from "../../config/schema/release";
import { parseReference } from "../../plan/kubernetes/image-reference";
import { Repository } from "./repository";
import type { Request } from "./resolve";
import { agree, oldestFirst, type Offer } from "./newer-offers";

const isDate = (tag: string): boolean => (versionParts(tag)[0] ?? 0) >= 2000;

/** What the tags of one line of releases share: how the version is written, and a variant such as `-alpine`. */
function lineOf(tag: string): string | undefined {
  if (/^RELEASE\.[\d-]+T[\d-]+Z$/.test(tag)) return "RELEASE";
  const [, prefix, version = "", variant = ""] = /^(v?)(\d+(?:\.\d+)*)(-.+)?$/.exec(tag) ?? [];
  if (prefix === undefined) return undefined;
  // A second release on one day has a further number.
  return `${prefix} ${isDate(tag) ? "date" : version.split(".").length} ${variant}`;
}

/** How many numbers a new tag must share with the old one, and why. */
function limitOf(key: string, tag: string): { shared: number; reason: string } {
  if (key === "release.images.mysql")
    return { shared: 2, reason: "it is another series of MySQL, which converts the data for good" };
  return {
    shared: isDate(tag) ? 0 : 1,
    reason: "it is a new major version, and clawfleet's settings are for this one",
  };
}

/** The newest tag that can be taken, and the newest that cannot. Undefined if the image's tag is no version. */
export async function imageOffers(key: string, image: string, request: Request): Promise<Offer[] | undefined> {
  const reference = parseReference(image);
  const { name, tag: now = "" } = reference;
  const line = lineOf(now);
  if (!line) return undefined;
  const repository = new Repository(reference, request.mirrors);
  const later = oldestFirst((await repository.tags()).filter((tag) => lineOf(tag) === line && isOlder(now, tag)));
  const { shared, reason } = limitOf(key, now);
  const offer = (tag: string, heldBack?: string): Offer => ({ key, value: `${name}:${tag}`, now, heldBack });

  const near = later.findLast((tag) => agree(tag, now, shared));
  const far = later.findLast((tag) => !agree(tag, now, shared));
  const missing = near ? await repository.lacks(await repository.manifest(near), request.architectures) : [];
  const lacking = missing.length > 0 ? `it has no build for ${missing.join(" or ")}` : undefined;
  return [...(near ? [offer(near, lacking)] : []), ...(far ? [offer(far, reason)] : [])];
}
