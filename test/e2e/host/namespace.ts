/** Network namespaces that are linked only to each other. */
import { once } from "node:events";
import type { Server } from "node:net";
import { capture, spawnOwned, type Output } from "../../../sandbox/system/process";

/** Nothing of our own environment: a proxy setting would lead out of the namespaces. */
const ENV = { PATH: "/usr/sbin:/usr/bin:/sbin:/bin", LC_ALL: "C" };

/** A socket stays in the namespace where it was opened, so one that is passed to us lets us serve there. */
const PASS_LISTENERS = `
  const [host, ...ports] = process.argv.slice(1);
  let left = ports.length;
  for (const port of ports) {
    const server = require("node:net").createServer();
    server.listen(Number(port), host, () => process.send(port, server, () => --left || process.exit()));
  }`;

const cleanUps: (() => unknown)[] = [];

/** Ends all namespaces, with the processes and listeners in them. */
export async function closeNamespaces(): Promise<void> {
  await Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp()));
}

export function succeeded(output: Output): Output {
  if (output.code !== 0) throw new Error(`exit code ${output.code}:\n${output.stdout}${output.stderr}`);
  return output;
}

export class Namespace {
  private constructor(readonly pid: number) {}

  /** `holder` prints a line when it is ready, and ends with its input. */
  static async create(flags: string[] = [], holder = "ip link set lo up && echo ready && read _"): Promise<Namespace> {
    let errors = "";
    const held = spawnOwned("unshare", ["--net", ...flags, "bash", "-c", holder], { env: ENV }, (e) => (errors += e));
    const { stdin, stdout, stderr } = held.child;
    cleanUps.push(() => {
      stdin?.end();
      return held.exited;
    });
    stderr?.on("data", (chunk: Buffer) => (errors += chunk.toString()));
    const ready = stdout && (await Promise.race([once(stdout, "data"), held.exited.then(() => undefined)]));
    if (!ready || held.pid === undefined) throw new Error(`these tests need root, to make namespaces: ${errors}`);
    return new Namespace(held.pid);
  }

  /** Runs a command in the network namespace, and in those that `flags` add. */
  enter(command: string[], flags: string[] = []): Promise<Output> {
    return capture("nsenter", ["--target", String(this.pid), "--net", ...flags, "--", ...command], { env: ENV });
  }

  async ip(...commands: string[]): Promise<void> {
    succeeded(await this.enter(["sh", "-ec", commands.map((command) => `ip ${command}`).join("\n")]));
  }

  /** Lays a cable from our new card `name` to the new card `peerName` in `peer`. */
  async link(name: string, peer: Namespace, peerName: string, peerMac = ""): Promise<void> {
    const mac = peerMac && `address ${peerMac}`;
    await this.ip(`link add name ${name} up type veth peer name ${peerName} ${mac} netns ${peer.pid}`);
    await peer.ip(`link set dev ${peerName} up`);
  }

  async forward(): Promise<void> {
    succeeded(await this.enter(["sysctl", "-qw", "net.ipv4.ip_forward=1"]));
  }

  /** Gives `server` the connections to these ports. */
  async serve(server: Server, host: string, ports: number[]): Promise<void> {
    const command = ["--target", String(this.pid), "--net", process.execPath, "-e", PASS_LISTENERS, host];
    const stdio = ["ignore", "ignore", "inherit", "ipc"] as const;
    const helper = spawnOwned("nsenter", [...command, ...ports.map(String)], { env: ENV, stdio: [...stdio] }, () => 0);
    helper.child.on("message", (_port, handle) => {
      const listener = handle as Server;
      listener.on("connection", (socket) => {
        cleanUps.push(() => socket.destroy());
        server.emit("connection", socket);
      });
      cleanUps.push(() => listener.close());
    });
    await once(helper.child, "disconnect");
    if ((await helper.exited) !== 0) throw new Error(`could not listen on ${host}`);
  }
}
