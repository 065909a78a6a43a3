/** The checksum of the manifest of a Longhorn release that clawfleet has none for. */
import { createHash } from "node:crypto";
import { manifestUrl } from "../../operations/longhorn/manifest";
import { get, Unavailable } from "./http";
import { mirrored, type Mirrors } from "./mirrors";

export async function manifestChecksum(version: string, mirrors: Mirrors): Promise<string> {
  const { status, body, host } = await get(mirrored(manifestUrl(version), mirrors));
  if (status === 404) throw new Unavailable(`${host} has no such release; name one that exists`);
  if (status !== 200) throw new Unavailable(`${host} answers with HTTP ${status} for its manifest; try a --mirror`);
  const images = body.toString().match(/longhorn-manager:[\w.-]+/g) ?? [];
  if (images.length === 0 || images.some((image) => !image.endsWith(`:${version}`))) {
    throw new Unavailable(`what ${host} sent does not install that version; check any mirror or proxy`);
  }
  return createHash("sha256").update(body).digest("hex");
}
