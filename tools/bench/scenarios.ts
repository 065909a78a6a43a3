import type { Hetzner } from "../../sandbox/hetzner";
import { criticalPath, type Link, type StateResource } from "./critical-path";
import { floorOf, forSandbox } from "./delays";
import { autoscale, roll, upgrade } from "./elastic";
import { chain, figure, repeat, row, verdict } from "./figures";
import { plainProject, prodFile } from "./projects";
import { WIDE, type Settings } from "./settings";
import { Subject } from "./subject";

const MAX_UPS = 6;

function printPath(runs: { seconds: number; path: Link[] }[]): void {
  const middle = runs.toSorted((a, b) => a.seconds - b.seconds)[Math.floor(runs.length / 2)];
  console.log("  Critical path of the median run, in seconds:\n      ends    gap   step");
  for (const { name, start, end, gap } of middle?.path ?? []) {
    console.log(`   ${[end, gap, end - start].map((value) => value.toFixed(1).padStart(7)).join("")}  ${name}`);
  }
}

const delayedUp = (
  { delays, checkpoints }: Settings,
  servers: number | undefined,
  flags: string[],
  previewToo = false,
) =>
  Subject.with({ stackFile: prodFile(servers), checkpoints, ...forSandbox(delays) }, async (subject) => {
    const up = await subject.up(...flags);
    const preview = previewToo ? await subject.unchangedPreview() : undefined;
    return { ...up, preview, path: criticalPath(await subject.resources(), up.spans) };
  });

async function up(settings: Settings): Promise<void> {
  const { runs, delays } = settings;
  console.log("\nProd's first `up`, with delays, at the default parallelism");
  const floor = chain("floor", floorOf(delays));
  const results = await repeat(runs, () => delayedUp(settings, undefined, []));
  const seconds = figure(
    "up",
    results.map((run) => run.seconds),
    "s",
  );
  verdict("up / floor", seconds / floor, 1.15);
  printPath(results);
  const plain = await repeat(runs, () =>
    Subject.with({ project: plainProject(), checkpoints: settings.checkpoints }, async (subject) => {
      await subject.sandbox.cluster.bootBareCluster();
      return (await subject.up(...WIDE)).seconds;
    }),
  );
  figure("for comparison, the plain program's `up` with no delays", plain, "s");
}

async function preview({ runs }: Settings): Promise<void> {
  console.log("\nA `preview` with no changes");
  const deployed = <T>(project: string | undefined, work: (subject: Subject) => Promise<T>) =>
    Subject.with(
      {
        ...(project ? { project } : { stackFile: prodFile() }),
        hetzner: { delays: { default: 0 } },
        checkpoints: false,
      },
      async (subject) => {
        if (project) await subject.sandbox.cluster.bootBareCluster();
        // A ConfigFile has no order, and its objects could otherwise fill every slot while they wait for their Namespace.
        await subject.up(...WIDE);
        return work(subject);
      },
    );
  await deployed(undefined, (prod) =>
    deployed(plainProject(), (plain) =>
      deployed(plainProject("providers.ts"), (providers) => comparePreviews(runs, { prod, plain, providers })),
    ),
  );
}

async function comparePreviews(runs: number, subjects: Record<"prod" | "plain" | "providers", Subject>): Promise<void> {
  const round = async () => ({
    prod: await subjects.prod.unchangedPreview(),
    plain: await subjects.plain.unchangedPreview(),
    providers: await subjects.providers.unchangedPreview(),
  });
  // The first round runs while the clusters still settle.
  const results = (await repeat(runs + 1, round)).slice(1);
  const show = async (label: string, key: keyof typeof subjects) =>
    figure(
      `${label}, ${(await subjects[key].resources()).length} resources`,
      results.map((run) => run[key].seconds),
      "s",
    );
  const prod = await show("prod", "prod");
  const plain = await show("the two manifests as ConfigFiles", "plain");
  verdict("prod / plain", prod / plain, 1.5);
  verdict("Hetzner requests", Math.max(...results.map((run) => run.prod.requests)), 10);
  const providers = await show("those, and one resource of each other provider", "providers");
  row("that / plain", (providers / plain).toFixed(2));
}

async function scale(settings: Settings): Promise<void> {
  const { runs, small, large } = settings;
  console.log(`\nFrom ${small} to ${large} servers: \`up ${WIDE.join(" ")}\`, with delays`);
  const results = await repeat(runs, async (run) => ({
    few: await delayedUp(settings, small, WIDE),
    many: await delayedUp(settings, large, WIDE, run === 1),
  }));
  const both = (what: string, key: "seconds" | "memoryMib" | "requests", unit?: string) => ({
    few: figure(
      `${what}, ${small} servers`,
      results.map(({ few }) => few[key]),
      unit,
    ),
    many: figure(
      `${what}, ${large} servers`,
      results.map(({ many }) => many[key]),
      unit,
    ),
  });
  const time = both("up", "seconds", "s");
  verdict("growth of the time", time.many / time.few, 1.5);
  const memory = both("peak memory of the engine, plugins and program", "memoryMib", "MiB");
  verdict("growth of the memory", memory.many / memory.few, large / small);
  verdict(`Hetzner requests for ${large} servers`, both("Hetzner requests", "requests").many, 1500);
  verdict(`Hetzner requests of a preview of ${large} servers`, results[0]?.many.preview?.requests ?? NaN, 10);
  printPath(results.map(({ many }) => many));
}

/** What the project holds and the state does not. A server's own addresses go with it. */
function unowned({ project }: Hetzner, resources: StateResource[]): string[] {
  const owned = new Set(resources.filter(({ type }) => type.startsWith("hcloud:")).map(({ id }) => id));
  const { servers, networks, firewalls, placementGroups, sshKeys, volumes, loadBalancers } = project;
  const objects = [servers, networks, firewalls, placementGroups, sshKeys, volumes, loadBalancers].flatMap((all) => [
    ...all.values(),
  ]);
  return objects.filter(({ id }) => !owned.has(String(id))).map(({ name }) => name);
}

async function faults({ runs, large, checkpoints, lockedAnywhere }: Settings): Promise<void> {
  console.log(`\n${large} servers, with 5 % of all requests answered locked, conflict, 429 or 502, and no delays`);
  console.log(lockedAnywhere ? "  Any request can be locked." : "  Only a change to an existing object can be locked.");
  const codes = lockedAnywhere ? ["locked", "conflict", "rate_limit_exceeded", "bad_gateway"] : undefined;
  const results = await repeat(runs, (seed) =>
    Subject.with({ stackFile: prodFile(large), checkpoints }, async (subject) => {
      const { hetzner } = subject.sandbox;
      hetzner.faults.random({ rate: 0.05, seed, codes });
      let ups = 1;
      for (; ups <= MAX_UPS; ups++) {
        const { succeeded, messages, seconds } = await subject.attemptUp(...WIDE);
        if (succeeded) break;
        const cause = messages[0]?.replace(/\s+/g, " ") ?? "";
        console.log(`  seed ${seed}, up ${ups} failed after ${seconds.toFixed(0)} s: ${cause.slice(0, 160)}`);
      }
      const refused = hetzner.requests.filter(({ status }) => [409, 423, 429, 502].includes(status)).length;
      return { refused, ups: ups > MAX_UPS ? Infinity : ups, left: unowned(hetzner, await subject.resources()) };
    }),
  );
  figure(
    "requests that were refused",
    results.map(({ refused }) => refused),
  );
  figure(
    "runs of `up` until one succeeds",
    results.map(({ ups }) => ups),
  );
  verdict("the most of them", Math.max(...results.map(({ ups }) => ups)), 2);
  verdict("objects that no state owns", results.flatMap(({ left }) => left).length, 0);
}

export const SCENARIOS = { up, preview, scale, faults, upgrade, roll, autoscale };
