import { readFileSync } from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { toYaml } from "../kubernetes/yaml";

export interface HostFile {
  path: string;
  content: string;
  permissions: string;
  encoding?: "b64";
}

export const METADATA = "169.254.169.254";

export function file(at: string, content: string, permissions = "0600"): HostFile {
  return { path: at, content, permissions };
}

/**
 * Reads a file from `files/`, which is the same on every host. Its comment lines are removed, because user data is
 * short of room and an edit of a comment should restart no node.
 */
export function shipped(directory: string, name: string, permissions = "0644"): HostFile {
  const text = readFileSync(path.join(__dirname, "files", name), "utf8");
  return file(`${directory}/${name}`, text.replace(/^ *# .*\n/gm, ""), permissions);
}

/** Writes shell assignments, quoted so that the shell expands nothing in a value. */
export function envFile(values: Record<string, string | number>): string {
  return Object.entries(values)
    .map(([name, value]) => `${name}='${String(value).replaceAll("'", String.raw`'\''`)}'\n`)
    .join("");
}

export function nftDefines(values: Record<string, string | number>): string {
  return Object.entries(values)
    .map(([name, value]) => `define ${name} = ${value}\n`)
    .join("");
}

/** The files that both the nodes and the gateway get. */
export function baseFiles(sshKeys: string[]): HostFile[] {
  return [
    // apt reads its files in name order, and this one must override the image's.
    shipped("/etc/apt/apt.conf.d", "zz-clawfleet-updates"),
    shipped("/usr/local/lib/clawfleet", "host.sh"),
    shipped("/etc/ssh/sshd_config.d", "00-clawfleet.conf"),
    file("/etc/clawfleet/authorized_keys", sshKeys.map((key) => `${key}\n`).join("")),
  ];
}

/** User data that writes `files` and hands over to a service, which outlives cloud-init and retries by itself. */
export function cloudConfig(files: HostFile[], service: string): string {
  const document = {
    ssh_pwauth: false,
    write_files: files,
    runcmd: [
      ["systemctl", "daemon-reload"],
      // Hetzner's images set up a late network card only after cloud-init has ended, so cloud-init must not wait for
      // the service.
      ["systemctl", "enable", "--now", "--no-block", service],
    ],
  };
  return `#cloud-config\n${toYaml(document)}`;
}

/**
 * Compresses a cloud-config, and leaves other user data alone. Hetzner takes only text, so cloud-init's source for it
 * decodes base64 (sources/DataSourceHetzner.py), and any source's data is then unzipped (user_data.py).
 */
export const compressed = (userData: string): string =>
  userData.startsWith("#cloud-config") ? gzipSync(userData).toString("base64") : userData;
