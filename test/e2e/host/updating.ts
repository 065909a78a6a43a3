/** Ways to give a machine a bundle, and to see what it did with it. */
import { symlinkSync } from "node:fs";
import { file, shipped, type HostFile } from "../../../plan/boot/cloud-config";
import type { Output } from "../../../sandbox/system/process";
import type { Machine } from "./machine";
import { succeeded } from "./namespace";

export const INCOMING = "/var/lib/clawfleet/incoming";
export const BACKUP = "/var/lib/clawfleet/backup";

export function update(machine: Machine, bundle: HostFile[]): Promise<Output> {
  machine.remove(INCOMING);
  machine.writeTree(INCOMING, bundle);
  return machine.run(`bash ${INCOMING}/usr/local/sbin/clawfleet-update.sh`);
}

/** The bundle of another release of clawfleet, which has more files. */
export function withFiles(bundle: HostFile[], ...more: HostFile[]): HostFile[] {
  const listed = more.map(({ path }) => `${path}\n`).join("");
  const list = (one: HostFile) => (one.path === "/etc/clawfleet/files" ? file(one.path, one.content + listed) : one);
  return [...bundle.map(list), ...more];
}

/** The checksum and mode of every file that an update could change. */
export async function fingerprint(machine: Machine): Promise<string[]> {
  const folders = "/usr/local/{bin,sbin,lib/clawfleet} /etc/{clawfleet,rancher,systemd,ssh,needrestart,apt,sysctl.d}";
  const find = `find ${folders} -type f ! -name 10-start.yaml -printf '%m %p\\n' -exec sha256sum {} +`;
  return succeeded(await machine.run(find))
    .stdout.split("\n")
    .sort();
}

/** Makes a root that holds only busybox, the host at /host and the bundle as the kubelet mounts a Secret. */
export async function createPod(
  machine: Machine,
  name: string,
  bundle: HostFile[],
  script = "hand-over.sh",
): Promise<() => Promise<Output>> {
  const root = `/tmp/${name}`;
  machine.writeTree(`${root}/bundle/..2026_01_01`, bundle);
  symlinkSync("..2026_01_01", machine.at(`${root}/bundle/..data`));
  for (const top of ["etc", "usr"]) symlinkSync(`..data/${top}`, machine.at(`${root}/bundle/${top}`));
  machine.writeTree(root, [shipped("", script)]);
  succeeded(
    await machine.run(`
      cd ${root}
      mkdir bin dev host
      cp /bin/busybox bin
      cp --parents $(ldd /bin/busybox | grep -o '/[^ ]*') .
      chroot . /bin/busybox --install -s /bin`),
  );
  const mounts = `mount --rbind / ${root}/host; mount --rbind /dev ${root}/dev`;
  const start = `echo $$ >${root}/pid; exec unshare --mount sh -ec '${mounts}; exec chroot ${root} sh /${script}' 2>${root}/stderr`;
  return async () => ({ ...(await machine.run(start)), stderr: machine.read(`${root}/stderr`) });
}
