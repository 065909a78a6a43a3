import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { writeStandInManifest } from "../../sandbox/cluster/longhorn/manifest";
import { dataDir } from "../../tools/test-data/files";

const root = dataDir();

export const hasReference = (name: string): boolean => existsSync(path.join(root, name));

/** A file of upstream reference data, which the project does not contain. See docs/testing.md. */
export function referencePath(...parts: string[]): string {
  const file = path.resolve(root, ...parts);
  if (!existsSync(file)) throw new Error(`${file} is missing; \`npm run test:data\` fetches it`);
  return file;
}

/** Defines tests that need a file which is not public. Without it they are one pending test, which CI refuses. */
export function withUnpublished(name: string, define: () => void): void {
  if (hasReference(name)) define();
  else it(`needs ${name}, which is not public; see docs/testing.md`);
}

/** The variables that make the program use the small stand-in for Longhorn's manifest, which this writes into `dir`. */
export function standInLonghorn(dir: string): Record<string, string> {
  const manifest = writeStandInManifest(dir);
  const sha256 = createHash("sha256").update(readFileSync(manifest)).digest("hex");
  return { LONGHORN_MANIFEST: manifest, LONGHORN_MANIFEST_SHA256: sha256 };
}
