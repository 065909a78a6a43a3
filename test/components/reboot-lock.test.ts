import timers from "node:timers/promises";
import type { V1DaemonSet, V1Node } from "@kubernetes/client-node";
import { expect } from "chai";
import { describeError } from "../../operations/base/wait";
import type { Kube } from "../../operations/kubernetes/client";
import { withoutReboots } from "../../operations/nodes/reboot-lock";
import { REBOOT_LOCK } from "../../plan/names/reboots";
import { finish, replace, stopTime } from "../model/clock";

const MINUTE = 60_000;

/** The API server, and kured as `Acquire` and `Release` in its pkg/daemonsetlock have it. */
class Site {
  lock?: string;
  version = 1;
  /** Since when each node has been down, if it is. */
  nodes = new Map<string, number | undefined>([["w-1", undefined]]);
  afterRead?: () => void;

  set(value: string | undefined): void {
    this.lock = value;
    this.version++;
  }

  kuredAcquires(): boolean {
    const { created = "", TTL = 0 } = JSON.parse(this.lock ?? "{}") as { created?: string; TTL?: number };
    if (this.lock && !(TTL > 0 && Date.now() - Date.parse(created) >= TTL / 1e6)) return false;
    this.set(JSON.stringify({ nodeID: "w-1", created: new Date(Date.now()), TTL: 0 }));
    return true;
  }

  private read(): V1DaemonSet {
    const annotations = this.lock ? { [REBOOT_LOCK]: this.lock } : undefined;
    const daemons = { metadata: { resourceVersion: String(this.version), annotations } };
    this.afterRead?.();
    return daemons;
  }

  private patch({ metadata }: V1DaemonSet): Promise<void> {
    if (metadata?.resourceVersion !== String(this.version)) return Promise.reject(new Error("conflict"));
    this.set(metadata.annotations?.[REBOOT_LOCK] ?? undefined);
    return Promise.resolve();
  }

  private list(): V1Node[] {
    return [...this.nodes].map(([name, since]) => {
      const ready = { type: "Ready", status: since ? "Unknown" : "True", lastTransitionTime: new Date(since ?? 0) };
      return { metadata: { name }, status: { conditions: [ready] } };
    });
  }

  readonly kube = {
    core: { listNode: () => Promise.resolve({ items: this.list() }) },
    apps: {
      readNamespacedDaemonSet: () => Promise.resolve(this.read()),
      patchNamespacedDaemonSet: ({ body }: { body: V1DaemonSet }) => this.patch(body),
    },
  } as unknown as Kube;
}

describe("the lock that up shares with kured", () => {
  let site: Site;
  let undo: (() => void)[];
  beforeEach(() => {
    undo = [...stopTime(), replace(console, "error", () => undefined)];
    site = new Site();
  });
  afterEach(() => undo.forEach((one) => one()));

  /** @returns after how many minutes its work began */
  async function up(work: () => unknown = () => undefined, meanwhile: (minutes: number) => void = () => undefined) {
    const start = Date.now();
    const minutes = () => Math.floor((Date.now() - start) / MINUTE);
    let began = NaN;
    const run = withoutReboots(site.kube, async () => {
      began = minutes();
      await work();
    });
    await finish(
      run,
      () => false,
      () => meanwhile(minutes()),
    );
    return began;
  }

  it("keeps kured off for as long as up works, and no longer", async () => {
    const tries: boolean[] = [];
    await up(
      () => timers.setTimeout(30 * MINUTE),
      () => tries.push(site.kuredAcquires()),
    );
    expect(new Set(tries)).to.deep.equal(new Set([false]));
    expect(site.kuredAcquires()).to.equal(true);
  });

  it("is let go by an up that fails", async () => {
    expect(await up(() => Promise.reject(new Error("no"))).catch(describeError)).to.equal("no");
    expect(site.lock).to.equal(undefined);
  });

  it("makes up wait for a reboot, even one that begins between its read and its write", async () => {
    site.afterRead = () => {
      site.afterRead = undefined;
      site.kuredAcquires();
    };
    const comesBack = (minutes: number) => {
      if (minutes === 5) site.set(undefined);
    };
    expect(await up(undefined, comesBack)).to.equal(5);
  });

  it("passes from a killed up to the next at once, and to kured after ten minutes", async () => {
    let left: string | undefined;
    await up(() => (left = site.lock));
    site.set(left);
    expect(await up()).to.equal(0);
    site.set(left);
    expect(site.kuredAcquires()).to.equal(false);
    await finish(
      timers.setTimeout(10 * MINUTE),
      () => false,
      () => undefined,
    );
    expect(site.kuredAcquires()).to.equal(true);
  });

  it("stays with a node that does not return, but lets up replace that node, and is then free", async () => {
    site.kuredAcquires();
    site.nodes.set("w-1", Date.now());
    expect([await up(), site.lock?.includes("w-1")]).to.deep.equal([15, true]);
    expect([await up(() => site.nodes.clear()), site.lock]).to.deep.equal([0, undefined]);
  });

  it("stays with a person who has paused the reboots", async () => {
    site.set('{"nodeID":"manual"}');
    expect([await up(), site.lock]).to.deep.equal([0, '{"nodeID":"manual"}']);
  });

  it("is freed, as up says, from a node that is up and never lets go", async () => {
    site.set(JSON.stringify({ nodeID: "w-1", created: new Date(Date.now() - 58 * MINUTE), TTL: 0 }));
    expect(await up().catch(describeError)).to.include(`annotate ds kured ${REBOOT_LOCK}-`);
    site.set(undefined);
    expect(await up()).to.equal(0);
  });
});
