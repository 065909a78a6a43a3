import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { writeStandInManifest } from "../../sandbox/cluster/longhorn/manifest";

const root = process.env.CLAWFLEET_REFERENCE ?? path.join(__dirname, "../../../shared/reference");

/** A file of upstream reference data, which the project does not contain. See docs/testing.md. */
export function referencePath(...parts: string[]): string {
  const file = path.resolve(root, ...parts);
  if (!existsSync(file)) throw new Error(`${file} is missing; point CLAWFLEET_REFERENCE at the reference data`);
  return file;
}

/** The variables that make the program use the small stand-in for Longhorn's manifest, which this writes into `dir`. */
export function standInLonghorn(dir: string): Record<string, string> {
  const manifest = writeStandInManifest(dir);
  const sha256 = createHash("sha256").update(readFileSync(manifest)).digest("hex");
  return { LONGHORN_MANIFEST: manifest, LONGHORN_MANIFEST_SHA256: sha256 };
}
