/** The parts about a pool without storage: how fast it is upgraded, rolled and grown. */
import { writeFileSync } from "node:fs";
import path from "node:path";
import { DEFAULT_K3S } from "../../config/schema/release";
import { SandboxError } from "../../sandbox/system/log";
import { spreadOver } from "../../test/support/pool-workload";
import { forSandbox, newNodeChain } from "./delays";
import { chain, figure, repeat, row, verdict } from "./figures";
import { agentsFile } from "./projects";
import { WIDE, type Settings } from "./settings";
import { Subject } from "./subject";

const SHARE = "25%";

/** Deploys dev with the pool and a pod on each of its nodes. What the watcher objects to afterwards is no figure. */
function withAgents<T>(settings: Settings, count: number, size: object, work: (subject: Subject) => Promise<T>) {
  const options = { stackFile: agentsFile(size), checkpoints: settings.checkpoints, ...forSandbox(settings.delays) };
  return Subject.with(options, async (subject) => {
    const { cluster, dir } = subject.sandbox;
    await subject.up(...WIDE);
    const file = path.join(dir, "..", "agents.json");
    writeFileSync(file, JSON.stringify(spreadOver("agents", count)));
    await subject.run("kubectl", "create", "-f", file);
    await podsRun(subject);
    const result = await work(subject);
    if (cluster.incidents.length === 0) return result;
    throw new SandboxError(cluster.incidents.map(({ message }) => message).join("\n"));
  });
}

const podsRun = (subject: Subject) => subject.run("kubectl", "rollout", "status", "deployment/agents", "--timeout=10m");

interface Change {
  key: string;
  valueOf: (edit: number) => string;
  /** Whether the first such change bears costs that no later one does, and so is not counted. */
  warmsUp?: boolean;
}

/** Times an `up` with one edit, at the share and at 1 in turn. */
async function atBothLimits(settings: Settings, { key, valueOf, warmsUp }: Change): Promise<void> {
  const { runs, workers } = settings;
  const results = await withAgents(settings, workers, { count: workers }, async (subject) => {
    let edits = 0;
    async function timed(limit: string, nodes: number): Promise<number> {
      const pairs = [`clawfleet:nodePools.agents.maxUnavailable=${limit}`, `clawfleet:${key}=${valueOf(++edits)}`];
      await subject.run("pulumi", "config", "set-all", "--path", ...pairs.flatMap((pair) => ["--plaintext", pair]));
      const disallow = subject.sandbox.cluster.allowDown(/-agents-/, nodes);
      const { seconds, requests } = await subject.up(...WIDE).finally(disallow);
      row(`  at ${limit}`, `${seconds.toFixed(1)} s, ${requests} Hetzner requests`);
      await podsRun(subject);
      return seconds;
    }
    if (warmsUp) await timed("100%", workers);
    return repeat(runs, async () => ({
      several: await timed(SHARE, Math.floor(workers / 4)),
      single: await timed("1", 1),
    }));
  });
  const show = (label: string, which: "several" | "single") =>
    figure(
      `up at maxUnavailable: ${label}`,
      results.map((run) => run[which]),
      "s",
    );
  verdict(`${SHARE} / 1`, show(SHARE, "several") / show("1", "single"), 0.25);
}

export function upgrade(settings: Settings): Promise<void> {
  console.log(`\nA k3s upgrade of dev with ${settings.workers} workers that store nothing, with delays`);
  const later = (edit: number) => DEFAULT_K3S.replace(/\d+(?=\+)/, (patch) => String(Number(patch) + edit));
  // Each node pulls the update's image only once.
  return atBothLimits(settings, { key: "release.k3s", valueOf: later, warmsUp: true });
}

export function roll(settings: Settings): Promise<void> {
  console.log(`\nA roll of ${settings.workers} workers that store nothing and run a pod each, with delays`);
  return atBothLimits(settings, { key: "nodePools.agents.generation", valueOf: (edit) => String(1 + edit) });
}

export async function autoscale(settings: Settings): Promise<void> {
  const { runs, delays } = settings;
  console.log("\nFrom a pending pod to its running on a new node, with delays and the stand-in autoscaler");
  await withAgents(settings, 0, { autoscale: { min: 0, max: runs } }, async (subject) => {
    const deployed = await subject.run("kubectl", "get", "deployments", "-A", "-o", "json");
    const scan = Number(/--scan-interval=(\d+)s/.exec(deployed)?.[1]);
    const sum = chain("sum", [["the autoscaler's scan", scan], ...newNodeChain(delays)]);
    const times = await repeat(runs, async (replicas) => {
      const began = performance.now();
      await subject.run("kubectl", "scale", "deployment/agents", `--replicas=${replicas}`);
      await podsRun(subject);
      return (performance.now() - began) / 1000;
    });
    verdict("that / sum", figure("until the pod runs", times, "s") / sum, 1.2);
  });
}
