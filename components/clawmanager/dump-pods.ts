/** The pods that dump the database to S3 and load it back. No image has both clients, so they share a directory. */
import type * as pulumi from "@pulumi/pulumi";
import { asUser, UNPRIVILEGED } from "../../plan/kubernetes/security";
import { PODS } from "../../plan/names/clawmanager";
import type { WorkloadPlan } from "../../plan/services/workloads";
import type { Env } from "../kubernetes/env";
import type { Container, Pod } from "../kubernetes/workload";
import { script } from "./context";
import { MYSQL_UID } from "./mysql";

export interface DumpSettings {
  images: Record<"mysql" | "objectStore", pulumi.Input<string>>;
  size: WorkloadPlan;
  /** DB_HOST, DB_PORT, DB_USER, DB_PASSWORD and DB_NAME, and DUMP_KEY, which is empty unless dumps are encrypted. */
  database: Env;
  /** S3_URL, S3_BUCKET, S3_REGION, S3_FOLDER, S3_ACCESS_KEY and S3_SECRET_KEY. */
  store: Env;
  /** How many dumps stay, for each reason. */
  keep: number;
}

const WORK = { name: "work", mountPath: "/work" };
const SPEC = { securityContext: asUser(MYSQL_UID), volumes: [{ name: WORK.name, emptyDir: {} }] };

/**
 * Functions that make containers, each named for its task. One kind has only the database's password, and the other
 * only S3's keys.
 */
function containers({ images, database, store }: Omit<DumpSettings, "keep">, shared: Env) {
  const maker =
    (image: pulumi.Input<string>, file: string, env: Env) =>
    (task: string): Container => ({
      name: task,
      image,
      command: script(file),
      args: [task],
      env: { ...env, ...shared, WORK_DIR: WORK.mountPath },
      volumeMounts: [WORK],
      securityContext: UNPRIVILEGED,
    });
  return {
    inDatabase: maker(images.mysql, "dump-database", database),
    inStore: maker(images.objectStore, "dump-store", store),
  };
}

/**
 * A Job may override DUMP_REASON, and DUMP_SPARE: the id of a dump that this run must not prune.
 * The main container's termination message is the new id. An empty or half-loaded database is never dumped: for the
 * reasons `upgrade` and `replaced` the pod then succeeds with a message that starts with "skipped:", else it fails.
 */
export function dumpPod(settings: DumpSettings): Pod {
  const shared = { DUMP_REASON: "scheduled", DUMP_KEEP: String(settings.keep), DUMP_SPARE: "" };
  const { inDatabase, inStore } = containers(settings, shared);
  return {
    name: PODS.dump,
    size: settings.size,
    initContainers: [inDatabase("dump")],
    container: inStore("upload"),
    spec: SPEC,
  };
}

/**
 * A Job must set DUMP_ID and LOAD_TOKEN, and may override LOAD_MODE. The main container's termination message is the
 * id, or starts with "skipped:". A run with nothing to do does not ask S3, which may be long gone.
 */
export function loadPod(settings: Omit<DumpSettings, "keep"> & { keep?: number }): Pod {
  const { inDatabase, inStore } = containers(settings, { DUMP_ID: "", LOAD_MODE: "if-empty", LOAD_TOKEN: "" });
  return {
    name: PODS.load,
    size: settings.size,
    initContainers: [inDatabase("check"), inStore("download")],
    container: inDatabase("load"),
    spec: SPEC,
  };
}
