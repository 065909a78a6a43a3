import { mkdirSync } from "node:fs";
import path from "node:path";
import { expect } from "chai";
import type { Declared } from "../../../cli/render/declare";
import { capture, type CaptureOptions } from "../../../sandbox/system/process";
import { declaredBy } from "../../support/stack";
import { Container, type Image, type Running } from "./support/container";
import { containerOf, declaredObject } from "./support/kubelet";
import { redisImage } from "./support/redis";
import { freePort, install, until } from "./support/servers";

describe("the Redis containers", () => {
  let declared: Declared[];
  let image: Image;
  let cli: string;
  /** The URLs that the app gets. */
  let platform: URL;
  let team: URL;
  const instances = new Map<string, { port: number; running: Running }>();

  /** The Deployment that a URL leads to, by way of its Service. */
  function workloadAt({ hostname, port }: URL): string {
    const [service = "", ...domain] = hostname.split(".");
    const spec = declaredObject(declared, ["Service"], service).spec as {
      selector: { app: string };
      ports: { port: number }[];
    };
    expect(domain.join(".")).to.equal("clawmanager-system.svc.cluster.local");
    expect(spec.ports.map((one) => String(one.port))).to.include(port);
    return spec.selector.app;
  }

  const container = (url: URL, port: number, secrets = {}): Container =>
    new Container(containerOf(declared, workloadAt(url)), image, {
      secrets,
      env: { REDIS_PORT: String(port) },
      args: (own) => [...own, "--bind", "127.0.0.1"],
      cwd: path.join(image.root, url.hostname),
    });

  async function start(url: URL, secrets = {}): Promise<void> {
    await instances.get(url.hostname)?.running.end("SIGKILL");
    mkdirSync(path.join(image.root, url.hostname), { recursive: true });
    const port = await freePort();
    instances.set(url.hostname, { port, running: await container(url, port, secrets).serve() });
  }

  const portOf = (url: URL): number => instances.get(url.hostname)?.port ?? 0;

  /** Logs in as the app does, with a password and no user name. */
  async function send(url: URL, command: string, password = url.password, options?: CaptureOptions): Promise<string> {
    const args = ["-p", String(portOf(url)), "-n", url.pathname.slice(1), ...command.split(" ")];
    const { stdout, stderr } = await capture(cli, args, {
      ...options,
      env: password ? { REDISCLI_AUTH: password } : {},
    });
    return `${stderr}${stdout}`.trim();
  }

  before(async () => {
    declared = await declaredBy();
    const packages = await install("redis");
    cli = path.join(packages, "redis-cli");
    image = redisImage(packages);
    const { env } = new Container(containerOf(declared, "clawmanager-app"), image);
    expect(env.CLAWMANAGER_TEAM_REDIS_URL).to.equal(env.TEAM_REDIS_URL);
    [platform, team] = [new URL(env.PLATFORM_REDIS_URL ?? ""), new URL(env.TEAM_REDIS_URL ?? "")];
    await Promise.all([start(platform), start(team)]);
  });
  after(() => Promise.all([...instances.values()].map(({ running }) => running.end("SIGKILL"))));

  it("open to the URLs that the app gets, and hold separate data", async () => {
    expect(await send(platform, "SET session secret")).to.equal("OK");
    expect(await send(team, "EXISTS session")).to.equal("0");
  });

  it("need a password, and refuse each other's", async () => {
    expect(await send(platform, "PING", "")).to.include("NOAUTH");
    expect(await send(team, "PING", "")).to.include("NOAUTH");
    expect(await send(platform, "PING", team.password)).to.include("WRONGPASS");
    expect(await send(team, "PING", platform.password)).to.include("WRONGPASS");
  });

  it("are not ready when their password does not open them", async () => {
    const wrong = container(team, portOf(team), { "team-redis-password": "wrong" });
    expect(await wrong.passes("readiness")).to.equal(false);
  });

  it("carry streams with consumer groups", async () => {
    expect(await send(team, "XGROUP CREATE inbox members $ MKSTREAM")).to.equal("OK");
    const id = await send(team, "XADD inbox * task review");
    expect(await send(team, "XREADGROUP GROUP members ada STREAMS inbox >")).to.equal(`inbox\n${id}\ntask\nreview`);
    expect(await send(team, `XACK inbox members ${id}`)).to.equal("1");
  });

  it("carry published messages", async () => {
    const listener = new AbortController();
    const onOutput = (text: string) => {
      if (text.includes("hello")) listener.abort();
    };
    const heard = send(team, "SUBSCRIBE news", team.password, { signal: listener.signal, onOutput });
    await until("there was a subscriber", async () => (await send(team, "PUBLISH news hello")) === "1");
    expect(await heard).to.include("message\nnews\nhello");
  });

  const administrative = [
    "CONFIG GET dir",
    "CONFIG SET appendonly no",
    "ACL SETUSER default nopass",
    "REPLICAOF NO ONE",
    "CLIENT PAUSE 1",
    "FLUSHALL",
    "FLUSHDB",
    "SWAPDB 0 1",
    "SHUTDOWN ABORT",
  ];
  for (const command of administrative) {
    it(`refuse ${command}`, async () => {
      expect(await send(team, command)).to.include("NOPERM");
    });
  }

  it("keep their data over a crash and a new password", async () => {
    await send(team, "SET note kept");
    const crashed = instances.get(team.hostname)?.running;
    await start(team, { "team-redis-password": "rotated" });
    expect(await send(team, "GET note", "rotated")).to.equal("kept");
    expect(await send(team, "GET note")).to.include("WRONGPASS");
    expect(crashed?.log()).to.include("Ready to accept").and.not.include(team.password);
    expect(image.commandLines()).to.include("redis-server -").and.not.include(team.password);
  });
});
