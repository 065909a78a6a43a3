/** What is in the bucket, and how old it is. */
import { BucketClient } from "../../operations/backups/bucket";
import { takeInventory, type Inventory } from "../../operations/backups/inventory";
import { findStacks } from "../../operations/backups/listing";
import { showClaim } from "../../operations/backups/longhorn-store";
import { age, table } from "../shared/table";
import { configuredSource, findDeployed } from "./stack";

function showBytes(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${["B", "KiB", "MiB", "GiB"][power] ?? ""}`;
}

export function showInventory({ folder, encrypted, dumps, snapshots, volumes }: Inventory, now: Date): string {
  const when = (time?: string) => (time ? [time.replace(/\.\d+Z$/, "Z"), age(time, now)] : ["-", "-"]);
  const saved = (title: string, all: Inventory["dumps"]) =>
    table(
      [title, "TAKEN", "AGE", "SIZE"],
      all.map(({ id, time, bytes }) => [id, ...when(time), showBytes(bytes)]),
    );
  const volumeRows = volumes.map(({ name, claim, newest, bytes }) => [
    claim ? showClaim(claim) : name,
    ...when(newest?.time),
    showBytes(bytes),
  ]);
  return [
    `${folder}${encrypted ? " (volumes encrypted)" : ""}`,
    dumps.length > 0 ? saved("DATABASE DUMP", dumps) : "No dump of the database.",
    volumes.length > 0
      ? table(["VOLUME", "NEWEST BACKUP", "AGE", "SIZE"], volumeRows.sort())
      : "No backup of a volume.",
    snapshots.length > 0 ? saved("ETCD SNAPSHOT", snapshots) : "No snapshot of etcd.",
  ].join("\n\n");
}

export interface ListOptions {
  stack?: string;
  all?: boolean;
  json?: boolean;
}

/** A deployed stack's own folder, or else every stack in the bucket. */
export async function list(under: string | undefined, { stack, all, json }: ListOptions): Promise<string> {
  const own = (await findDeployed(stack))?.backups;
  const { source, section } = own ? { source: own.bucket, section: "backups" } : await configuredSource(stack);
  const bucket = await BucketClient.open(source, section);
  const start = under?.replace(/^\/+|\/+$/g, "") ?? "";
  const folders = own && !all && under === undefined ? [own.folder] : await findStacks(bucket, start);
  const found = [];
  for (const folder of folders) found.push(await takeInventory(bucket, folder));
  if (json) return JSON.stringify(found, null, 2);
  if (found.length === 0) return `The bucket ${source.bucket} has no backups${start && ` in ${start}`}.`;
  return found.map((one) => showInventory(one, new Date())).join("\n\n\n");
}
