import type { BucketClient } from "./bucket";
import { listDumps, listSnapshots, readFolderIndex, type Saved } from "./listing";
import { listVolumes, type StoredVolume } from "./longhorn-store";

/** All that one stack has in a bucket. */
export interface Inventory {
  folder: string;
  /** When the stack began to use the folder. It is undefined if the folder has lost its index file. */
  created?: string;
  encrypted: boolean;
  dumps: Saved[];
  snapshots: Saved[];
  volumes: StoredVolume[];
}

export async function takeInventory(bucket: BucketClient, folder: string): Promise<Inventory> {
  const [index, dumps, snapshots, volumes] = await Promise.all([
    readFolderIndex(bucket, folder),
    listDumps(bucket, folder),
    listSnapshots(bucket, folder),
    listVolumes(bucket, folder),
  ]);
  return {
    folder,
    created: index?.created,
    encrypted: index?.keyFingerprint !== undefined,
    dumps,
    snapshots,
    volumes,
  };
}
