import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { parseReference } from "../../../plan/kubernetes/image-reference";

export interface Image {
  /** A directory with its manifests, config and layers, each named by its SHA-256. */
  blobs: string;
  /** Of its manifest. */
  digest: string;
}

export const sha256 = (data: string | Buffer): string => createHash("sha256").update(data).digest("hex");

export const blobFile = (blobs: string, digest: string): string => path.join(blobs, digest.replace("sha256:", ""));

export function writeBlob(blobs: string, data: string | Buffer): { digest: string; size: number } {
  const digest = `sha256:${sha256(data)}`;
  writeFileSync(blobFile(blobs, digest), data);
  return { digest, size: Buffer.byteLength(data) };
}

/** The same for all spellings of a name, and for all its tags. */
export function repositoryOf(reference: string): string {
  const { registry, repository } = parseReference(reference);
  return `${registry}/${repository}`;
}

/** The one spelling of a reference. As in a container runtime, a digest makes the tag meaningless. */
export function canonical(reference: string): string {
  const { tag = "latest", digest } = parseReference(reference);
  return repositoryOf(reference) + (digest ? `@${digest}` : `:${tag}`);
}
