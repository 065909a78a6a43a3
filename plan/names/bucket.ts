/** The layout of a stack's folder in the bucket. Released backups have it, so it may be added to but never changed. */
import { createHash } from "node:crypto";
import { z } from "zod";

export const PARTS = { index: "clawfleet.json", dumps: "mysql", snapshots: "etcd", volumes: "longhorn" };

/** The index file, which marks a folder as a stack's and describes that stack. */
export const folderIndex = z.object({
  format: z.literal(1),
  /** The stack's `name`. */
  name: z.string(),
  created: z.string(),
  /** It is present if the volumes are encrypted. */
  keyFingerprint: z.string().optional(),
});
export type FolderIndex = z.output<typeof folderIndex>;

/**
 * A hash that tells whether a recovery kit has the right key. The key is long and random, so this gives nothing away.
 */
export const fingerprintOf = (volumeKey: string): string =>
  createHash("sha256").update(`clawfleet volume key ${volumeKey}`).digest("hex").slice(0, 16);

/** The passphrase of a stack's dumps. The pods that make them get this, and not the volumes' key itself. */
export const dumpKeyOf = (volumeKey: string): string =>
  createHash("sha256").update(`clawfleet dump key ${volumeKey}`).digest("hex");
