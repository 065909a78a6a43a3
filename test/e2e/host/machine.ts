/** A server on which the host scripts run as they are: its own root, processes and network, and stand-ins for systemd. */
import * as fs from "node:fs";
import path from "node:path";
import { setTimeout } from "node:timers/promises";
import { parse } from "yaml";
import { z } from "zod";
import type { HostFile } from "../../../plan/boot/cloud-config";
import type { Output } from "../../../sandbox/system/process";
import { Namespace } from "./namespace";

const TOOLS = "apt-get date dpkg dpkg-query journalctl modprobe networkctl sleep sysctl systemctl systemd-run uname";
const PATH = "/opt/stand-ins:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

export const standIn = (name: string): string => fs.readFileSync(path.join(__dirname, "stand-ins", name), "utf8");

const userDataSchema = z.object({
  write_files: z.array(
    z.object({ path: z.string(), content: z.string(), permissions: z.string(), encoding: z.literal("b64").optional() }),
  ),
  runcmd: z.array(z.array(z.string())),
});

export const readUserData = (text: string) => userDataSchema.parse(parse(text, { version: "1.1" }));

export async function until(what: string, condition: () => boolean): Promise<void> {
  for (let tries = 0; !condition(); tries++) {
    if (tries === 6000) throw new Error(`gave up waiting until ${what}`);
    await setTimeout(10);
  }
}

export class Machine {
  private service = "";

  private constructor(readonly net: Namespace) {}

  static async create(userData: string): Promise<Machine> {
    const flags = ["--mount", "--pid", "--fork", "--kill-child"];
    const machine = new Machine(await Namespace.create(flags, standIn("init.sh")));
    if (fs.statSync(machine.at("/")).dev === fs.statSync("/").dev) throw new Error("the machine has our own root");

    for (const name of ["tools.sh", "systemctl.sh"]) machine.write(`/opt/stand-ins/${name}`, standIn(name), "0755");
    for (const name of TOOLS.split(" ")) fs.symlinkSync("tools.sh", machine.at(`/opt/stand-ins/${name}`));
    const state = { slept: "0", architecture: "x86_64", packages: "openssl\n", calls: "" };
    for (const [name, content] of Object.entries(state)) machine.write(`/run/test/${name}`, content);

    const { write_files, runcmd } = readUserData(userData);
    machine.writeTree("", write_files);
    machine.service = runcmd.find((command) => command[1] === "enable")?.at(-1) ?? "";
    return machine;
  }

  /** Where we see one of its files. Not for paths through a link such as /var/run, which would lead to our own. */
  at = (file: string): string => `/proc/${this.net.pid}/root${file}`;
  has = (file: string): boolean => fs.existsSync(this.at(file));
  read = (file: string): string => fs.readFileSync(this.at(file), "utf8");
  mode = (file: string): string => (fs.statSync(this.at(file)).mode & 0o777).toString(8).padStart(4, "0");
  remove = (file: string): void => fs.rmSync(this.at(file), { recursive: true, force: true });

  write(file: string, content: string | Buffer, permissions = "0644"): void {
    fs.mkdirSync(path.dirname(this.at(file)), { recursive: true });
    this.remove(file);
    fs.writeFileSync(this.at(file), content);
    fs.chmodSync(this.at(file), permissions);
  }

  writeTree(root: string, files: HostFile[]): void {
    for (const { path: file, content, permissions, encoding } of files) {
      this.write(root + file, Buffer.from(content, encoding ? "base64" : "utf8"), permissions);
    }
  }

  run(script: string): Promise<Output> {
    const env = ["env", `PATH=${PATH}`, "CURL_CA_BUNDLE=/run/test/ca.crt"];
    const flags = ["--mount", `--pid=/proc/${this.net.pid}/ns/pid_for_children`];
    return this.net.enter([...env, "setsid", "--fork", "--wait", "bash", "-ec", script], flags);
  }

  /** Runs a unit's command once, as systemd would at each try. */
  start(unit = this.service): Promise<Output> {
    const command = /^ExecStart=(.+)$/m.exec(this.read(`/etc/systemd/system/${unit}`))?.[1];
    if (!command) throw new Error(`${unit} starts nothing`);
    return this.run(command);
  }

  /** The calls to stand-ins since the last time of asking. */
  takeCalls(): string[] {
    const calls = this.read("/run/test/calls").split("\n").filter(Boolean);
    this.write("/run/test/calls", "");
    return calls;
  }

  /** The next call that begins with `call` fails, kills its caller's process group, or pauses. */
  inject(fault: "fail" | "kill" | "pause", call: string): void {
    this.write(`/run/test/${fault}`, call);
  }

  paused = (): Promise<void> => until("the script pauses", () => this.has("/run/test/pause.struck"));
  resume = (): void => this.remove("/run/test/pause.struck");

  /** The merged config, version and role of the k3s that runs, if one does. */
  k3s(): Record<string, unknown> | undefined {
    if (!this.has("/run/test/running")) return undefined;
    return z.record(z.string(), z.unknown()).parse(parse(this.read("/run/test/start.yaml"), { version: "1.1" }));
  }
}
