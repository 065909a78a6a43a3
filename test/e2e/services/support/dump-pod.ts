/** Runs a dump or load pod as the kubelet would: its containers in turn, around one empty directory. */
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { V1PodSpec } from "@kubernetes/client-node";
import { Container, Image, type Placement } from "./container";
import { install, scratchDirectory } from "./servers";

export interface PodOptions extends Pick<Placement, "secrets" | "env"> {
  /** Kills the container that is running. */
  signal?: AbortSignal;
  /** Shell code to stand in for programs, in which `$REAL` is the directory of MySQL's or MinIO's own. */
  programs?: Record<string, string>;
}

export interface PodResult {
  /** Of the last container that ran. */
  container: string;
  code: number;
  message: string;
  /** Of all containers. */
  log: string;
  commandLines: string;
}

/** Both images have coreutils. Only MySQL's has gzip and openssl, and the store's has no grep, sed or awk. */
const IMAGES = {
  mysql: ["bash", "date", "sha256sum", "tail", "tee", "gzip", "openssl", "mysql", "mysqldump"],
  minio: ["bash", "date", "sha256sum", "mktemp", "rm", "sort", "wc", "mc"],
};

export async function runDumpPod(pod: V1PodSpec, options: PodOptions = {}): Promise<PodResult> {
  const { secrets, env, signal, programs = {} } = options;
  const work = scratchDirectory();
  const result = { container: "", code: 0, message: "", log: "", commandLines: "" };
  for (const declared of [...(pod.initContainers ?? []), ...pod.containers]) {
    const kind = declared.image?.includes("mysql") ? "mysql" : "minio";
    const packages = await install(kind);
    const image = new Image(IMAGES[kind], packages);
    for (const [name, code] of Object.entries(programs)) image.add(name, `REAL='${packages}'\n${code}`);
    const mount = declared.volumeMounts?.find(({ name }) =>
      pod.volumes?.some((one) => one.name === name && one.emptyDir),
    );
    if (!mount || mount.mountPath !== declared.env?.find(({ name }) => name === "WORK_DIR")?.value)
      throw new Error(`${declared.name} does not work in the pod's shared directory`);
    const messageFile = path.join(image.root, "termination-log");
    writeFileSync(messageFile, "");
    const placement = { secrets, env: { ...env, WORK_DIR: work, TERMINATION_LOG: messageFile } };
    const { code, stdout, stderr } = await new Container(declared, image, placement).run(signal);
    Object.assign(result, { container: declared.name, code, message: readFileSync(messageFile, "utf8") });
    result.log += stdout + stderr;
    result.commandLines += image.commandLines();
    if (code !== 0) break;
  }
  return result;
}
