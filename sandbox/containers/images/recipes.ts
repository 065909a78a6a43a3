// What each image holds when it has to be assembled. None has a program that the real image lacks.
import path from "node:path";
import type { MonitoringImage } from "../../../config/schema/monitoring";
import type { ImageName } from "../../../config/schema/release";
import type { Log } from "../../system/log";
import { succeed } from "../../system/process";
import { installAlertmanager, installServer } from "../../tools/servers";
import { COREFILE } from "../network/dns";
import { buildKubeStateMetrics, type NodeTools } from "../tools";
import type { Recipe } from "./assemble";

export const PAUSE_IMAGE = "sandbox.invalid/node/pause:1";
export const DNS_IMAGE = "sandbox.invalid/coredns";

/** kured's pods stay simulated. */
export type Role = Exclude<ImageName, "kured"> | MonitoringImage | "pause" | "coredns";

/** The images of which only a stand-in can be assembled. The others hold the real server. */
export const STAND_INS: Role[] = ["app", "skillScanner", "openclaw", "hermes"];

const script = (...lines: string[]) => ["#!/bin/sh", ...lines, ""].join("\n");

/** It ends with code 0 even when the server has failed, as ClawManager's own script does. */
const APP_START = script(
  "clawreef-server & server=$!",
  "front & front=$!",
  `trap 'kill $server $front 2>/dev/null' INT TERM`,
  "wait $server",
  "kill $front 2>/dev/null",
  "wait",
);

const from = (dir: string, into: string, ...names: string[]) =>
  Object.fromEntries(names.map((name) => [`${into}/${name}`, path.join(dir, name)]));

/** BusyBox, as in an image that is based on Alpine, with these programs beside it. */
async function withBusybox({ packages }: NodeTools, recipe: Recipe): Promise<Recipe> {
  const busybox = path.join(packages, "usr/bin/busybox");
  const applets = (await succeed(busybox, "--list")).split("\n").filter((name) => name && name !== "busybox");
  const links = Object.fromEntries(applets.map((name) => [`/bin/${name}`, "busybox"]));
  return { ...recipe, programs: { ...recipe.programs, "/bin/busybox": busybox }, links };
}

/** bash and the programs of these installed packages, with those of the recipe beside them. */
async function withBash(packages: string[], recipe: Recipe): Promise<Recipe> {
  const files = (await succeed("dpkg-query", "--listfiles", "bash", ...packages)).split("\n");
  const tools = files.filter((file) => /^(\/usr)?\/bin\/./.test(file));
  const programs = Object.fromEntries(tools.map((file) => [`/usr/bin/${path.basename(file)}`, file]));
  const links = { "/bin": "usr/bin", "/usr/bin/sh": "bash" };
  return { ...recipe, programs: { ...programs, ...recipe.programs }, links };
}

const LOCAL = "/usr/local/bin";

const runtime = (tools: NodeTools) =>
  withBusybox(tools, { programs: from(tools.programs, LOCAL, "ports"), config: { Cmd: ["ports", "listen", "19090"] } });

export const RECIPES: Record<Role, (tools: NodeTools, log: Log) => Promise<Recipe>> = {
  shell: (tools) => withBusybox(tools, { programs: {}, config: { Cmd: ["sh"] } }),
  pause: (tools) => withBusybox(tools, { programs: {}, config: { Entrypoint: ["sleep", "3650d"], User: "65535" } }),
  openclaw: runtime,
  hermes: runtime,
  skillScanner: (tools) =>
    withBusybox(tools, {
      programs: from(tools.programs, LOCAL, "ports"),
      files: { "/opt/skill-scanner-venv/bin/skill-scanner-api": script('exec ports listen "$4"') },
      config: {},
    }),
  app: (tools) =>
    withBusybox(tools, {
      programs: {
        ...from(tools.programs, LOCAL, "clawreef-server", "front"),
        ...from(path.join(tools.packages, "usr/bin"), "/usr/bin", "dumb-init"),
      },
      files: { "/app/start.sh": APP_START },
      // ClawManager's image inherits that signal from nginx's.
      config: { Entrypoint: ["dumb-init", "--"], Cmd: ["/app/start.sh"], StopSignal: "SIGQUIT" },
    }),
  coredns: async (_, log) => ({
    programs: from(await installServer("coredns", log), LOCAL, "coredns"),
    files: { "/Corefile": COREFILE },
    config: { Entrypoint: ["coredns", "-conf", "/Corefile"] },
  }),
  traefik: async (tools, log) =>
    withBusybox(tools, {
      programs: from(await installServer("traefik", log), LOCAL, "traefik"),
      config: { Entrypoint: ["traefik"] },
    }),
  redis: async (tools, log) =>
    withBusybox(tools, {
      programs: from(await installServer("redis", log), LOCAL, "redis-server", "redis-cli", "redis-check-aof"),
      config: { Cmd: ["redis-server"] },
    }),
  prometheus: async (tools, log) =>
    withBusybox(tools, {
      programs: from(await installServer("prometheus", log), LOCAL, "prometheus"),
      config: { Entrypoint: ["prometheus"] },
    }),
  async alertmanager(tools, log) {
    const root = await installAlertmanager(log);
    return withBusybox(tools, {
      programs: {
        [`${LOCAL}/alertmanager`]: path.join(root, "usr/bin/prometheus-alertmanager"),
        ...from(path.join(root, "usr/bin"), LOCAL, "amtool"),
      },
      // Debian's build reads its templates from there.
      copies: from(path.join(root, "usr/share"), "/usr/share", "prometheus"),
      config: { Entrypoint: ["alertmanager"] },
    });
  },
  kubeStateMetrics: async (_, log) => ({
    programs: { "/kube-state-metrics": await buildKubeStateMetrics(log) },
    config: { Entrypoint: ["/kube-state-metrics", "--port=8080", "--telemetry-port=8081"] },
  }),
  async objectStore(_, log) {
    const bin = await installServer("minio", log);
    return withBash(["coreutils"], {
      programs: { [`${LOCAL}/silo`]: path.join(bin, "minio"), ...from(bin, LOCAL, "mc") },
      config: { Entrypoint: ["silo"], Env: ["HOME=/tmp"] },
    });
  },
  async mysql(_, log) {
    const bin = await installServer("mysql", log);
    const socket = "socket=/var/run/mysqld/mysqld.sock";
    const server = ["basedir=/usr/local", "pid-file=/var/run/mysqld/mysqld.pid", "secure-file-priv=NULL", socket];
    return withBash(["coreutils", "gzip", "grep", "sed", "findutils"], {
      programs: {
        ...from(bin, LOCAL, "mysqld", "mysql", "mysqladmin", "mysqldump"),
        ...from("/usr/bin", "/usr/bin", "openssl"),
      },
      copies: {
        ...from(path.join(bin, "../share/mysql"), "/usr/local/share/mysql", "english", "charsets"),
        ...from(path.join(bin, "../lib/plugin"), "/usr/local/lib/plugin", "component_reference_cache.so"),
      },
      files: { "/etc/my.cnf": ["[mysqld]", ...server, "[client]", socket, ""].join("\n") },
      writable: ["/var/run/mysqld"],
      config: { Cmd: ["mysqld"] },
    });
  },
};
