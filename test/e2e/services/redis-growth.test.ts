import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { capture } from "../../../sandbox/system/process";
import { declaredBy, type Settings } from "../../support/stack";
import { Container, which, type Running } from "./support/container";
import { containerOf } from "./support/kubelet";
import { redisImage } from "./support/redis";
import { freePort, install, scratchDirectory, until } from "./support/servers";
import { fillUp, mountSmallVolume } from "./support/small-volume";

const MIB = 2 ** 20;
const [TEAMS, PLATFORM] = ["clawmanager-team-redis", "clawmanager-redis"];

/** Leaves an append-only file that loads to this many MiB, as a Redis with no bound of its own would have. */
function plant(volume: string, mib: number): void {
  const command = (...words: string[]) =>
    `*${words.length}\r\n${words.map((word) => `$${word.length}\r\n${word}\r\n`).join("")}`;
  // Each takes 1 MiB, with its header.
  const writes = Array.from({ length: mib }, (_, i) => command("SETRANGE", `old${i}`, String(MIB - 100), "x"));
  mkdirSync(path.join(volume, "appendonlydir"));
  const file = (name: string) => path.join(volume, "appendonlydir", `appendonly.aof.${name}`);
  writeFileSync(file("1.incr.aof"), writes.join(""));
  writeFileSync(file("manifest"), "file appendonly.aof.1.incr.aof seq 1 type i\n");
}

describe("a Redis that grows", () => {
  const cleanUps: (() => Promise<unknown>)[] = [];
  afterEach(() => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())));

  async function podOn(volume: string, workload = TEAMS, settings: Settings = {}) {
    const declared = containerOf(await declaredBy(settings), workload);
    const [packages, port] = [await install("redis"), String(await freePort())];
    const image = redisImage(packages);
    const limit = declared.resources?.limits?.memory ?? "";
    const limitMib = parseInt(limit) * (limit.endsWith("Gi") ? 1024 : 1);
    // In place of a cgroup: past the limit, an allocation ends the process. This also counts its threads' stacks.
    const bounded = `ulimit -c 0; ulimit -d ${(limitMib + 48) * 1024}`;
    image.add("redis-server", `${bounded}; exec "${which("redis-server", packages)}" "$@" --crash-log-enabled no`);
    const container = new Container(declared, image, {
      env: { REDIS_PORT: port },
      args: (own) => [...own, "--bind", "127.0.0.1"],
      cwd: volume,
    });

    async function send(...args: string[]): Promise<string> {
      const env = { REDISCLI_AUTH: container.env.REDIS_PASSWORD ?? "" };
      const { stdout, stderr } = await capture(which("redis-cli", packages), ["-p", port, ...args], { env });
      return `${stderr}${stdout}`.trim();
    }

    /** Starts it again each time it dies, as the kubelet does. */
    async function serve(): Promise<Running & { restarts: number }> {
      for (let restarts = 0; restarts < 6; restarts++) {
        const running = container.start();
        cleanUps.push(() => running.end("SIGKILL"));
        let ended = false;
        void running.exited.then(() => (ended = true));
        await until("it was ready or had ended", async () => ended || (await container.passes("readiness")));
        if (await container.passes("readiness")) return { ...running, restarts };
        await running.end("SIGKILL");
      }
      throw new Error("CrashLoopBackOff");
    }

    const info = async (field: string) => new RegExp(`^${field}:(\\w+)`, "m").exec(await send("INFO"))?.[1];
    return { send, serve, info, limitMib };
  }

  async function smallVolume(): Promise<string> {
    const { path: volume, stop } = await mountSmallVolume(scratchDirectory(), 8);
    cleanUps.push(stop);
    return volume;
  }

  const LOWERED = { workloads: { teamRedis: { memory: "32Mi", memoryLimit: "64Mi" } } };
  const CASES: [string, string, Settings][] = [
    ["the teams'", TEAMS, {}],
    ["the platform's", PLATFORM, {}],
    ["one with a lowered limit", TEAMS, LOWERED],
  ];
  for (const [what, workload, settings] of CASES) {
    it(`refuses writes while a rewrite's copy of its data still fits, and starts again: ${what}`, async () => {
      const pod = await podOn(scratchDirectory(), workload, settings);
      const running = await pod.serve();
      const fill = `for i = 1, 4 do redis.call('SETRANGE', ARGV[1] .. i, ${MIB - 100}, 'x') end return 'OK'`;
      let answer = "OK";
      for (let i = 0; answer === "OK"; i++) answer = await pod.send("EVAL", fill, "0", `key${i}-`);
      expect(answer).to.include("OOM command not allowed");
      expect((2 * Number(await pod.info("used_memory"))) / MIB).to.be.within(pod.limitMib / 2, pod.limitMib - 8);
      await running.end("SIGKILL");
      expect(await pod.serve()).to.include({ restarts: 0 });
      expect(await pod.send("DEL", "key0-1")).to.equal("1");
    });
  }

  it("refuses a single value that would take it past its limit", async () => {
    const pod = await podOn(scratchDirectory());
    await pod.serve();
    expect(await pod.send("SETRANGE", "huge", String(400 * MIB), "x")).to.include("exceeds maximum allowed size");
  });

  it("holds no more than its volume can take during a rewrite, however high its limit", async () => {
    const pod = await podOn(scratchDirectory(), TEAMS, { workloads: { teamRedis: { memoryLimit: "8Gi" } } });
    await pod.serve();
    expect(Number(await pod.info("maxmemory")) / MIB).to.be.within(128, 1024 / 4);
  });

  it("trims the app's stream of events, to which every heartbeat of a runtime adds", async () => {
    const pod = await podOn(scratchDirectory(), PLATFORM);
    await pod.serve();
    const stream = "clawmanager:runtime-events";
    await pod.send("EVAL", "for i = 1, 5000 do redis.call('XADD', KEYS[1], '*', 'n', i) end", "1", stream);
    await until("it was trimmed", async () => Number(await pod.send("XLEN", stream)) < 2000);
    expect(await pod.send("XREVRANGE", stream, "+", "-", "COUNT", "1")).to.match(/\n5000$/);
  });

  it("keeps older data that is over its bound but fits its limit, however often it is restarted", async () => {
    const volume = scratchDirectory();
    plant(volume, 150);
    const pod = await podOn(volume);
    for (let i = 0; i < 4; i++) {
      const running = await pod.serve();
      expect(await pod.send("DEL", `old${i}`)).to.equal("1");
      await until("the start was noted", () => !readdirSync(volume).some((name) => name.includes("start")));
      await running.end("SIGKILL");
    }
  });

  it("sets aside older data that does not fit its limit, and starts without it", async () => {
    const volume = scratchDirectory();
    plant(volume, 150);
    const pod = await podOn(volume, TEAMS, LOWERED);
    const running = await pod.serve();
    const aside = readdirSync(volume).find((name) => name.startsWith("set-aside-")) ?? "none";
    expect(running.log()).to.include(aside);
    expect(readdirSync(path.join(volume, aside))).to.include("appendonly.aof.1.incr.aof");
    expect([await pod.send("SET", "a", "b"), await pod.info("aof_enabled")]).to.deep.equal(["OK", "1"]);
  });

  it("clears what killed rewrites have left on a full volume, and takes writes again", async () => {
    const volume = await smallVolume();
    plant(volume, 1);
    fillUp(path.join(volume, "temp-rewriteaof-bg-17.aof"));
    const pod = await podOn(volume);
    await pod.serve();
    expect(await pod.send("SET", "a", "b".repeat(50_000))).to.equal("OK");
    expect([await pod.send("EXISTS", "old0"), await pod.info("aof_last_write_status")]).to.deep.equal(["1", "ok"]);
  });

  it("starts with its data on a volume that stays full", async () => {
    const volume = await smallVolume();
    plant(volume, 1);
    fillUp(path.join(volume, "other"));
    const pod = await podOn(volume);
    expect(await pod.serve()).to.include({ restarts: 0 });
    expect(await pod.send("EXISTS", "old0")).to.equal("1");
  });

  it("runs from memory when what it has set aside fills the volume", async () => {
    const volume = await smallVolume();
    plant(volume, 150);
    fillUp(path.join(volume, "appendonlydir", "more"));
    const pod = await podOn(volume, TEAMS, LOWERED);
    expect((await pod.serve()).log()).to.include("volume is full");
    expect(await pod.send("SET", "a", "b")).to.equal("OK");
  });
});
