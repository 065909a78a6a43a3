import { setTimeout as sleep } from "node:timers/promises";
import { ApiError } from "./http";

/** Compares what is with what should be, and takes one step. It runs again after every change in the cluster. */
export type Controller = () => Promise<void>;

const batchMs = 50;
const retryMs = 300;

/** Works on all items at once, and lets none of them stop the others. */
export async function each<T>(items: Iterable<T>, work: (item: T) => Promise<void>): Promise<void> {
  throwWorst(await Promise.allSettled([...items].map(work)));
}

/** Takes the steps one after another, and lets none of them stop the later ones. */
export async function inTurn(steps: Controller[]): Promise<void> {
  const results = [];
  for (const step of steps) results.push(...(await Promise.allSettled([step()])));
  throwWorst(results);
}

/** For work outside a controller: repeats it while it fails with a temporary error. */
export async function persistently(work: () => Promise<void>, attempts = 20): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (attempts === 1 || !isTransient(error)) throw error;
    await sleep(retryMs, undefined, { ref: false });
    await persistently(work, attempts - 1);
  }
}

function throwWorst(results: PromiseSettledResult<void>[]): void {
  const errors = results.flatMap((result) => (result.status === "rejected" ? [result.reason as Error] : []));
  const worst = errors.find((error) => !isTransient(error)) ?? errors[0];
  if (worst) throw worst;
}

function isTransient(error: unknown): boolean {
  if (!(error instanceof ApiError)) return (error as NodeJS.ErrnoException).code === "ECONNRESET";
  return [404, 409, 429].includes(error.status) || error.status >= 500 || /terminat/i.test(error.message);
}

/** Runs controllers after each change in the cluster, each one never overlapping itself. */
export class Controllers {
  private readonly loops: { controller: Controller; running: boolean; stale: boolean }[] = [];
  private readonly deadlines = new Map<string, { passed: boolean }>();
  private batch?: NodeJS.Timeout;

  constructor(
    private readonly mayRun: () => boolean,
    private readonly onError: (error: unknown) => void,
  ) {}

  add(...controllers: Controller[]): void {
    for (const controller of controllers) this.loops.push({ controller, running: false, stale: true });
  }

  wake(): void {
    for (const loop of this.loops) loop.stale = true;
    this.schedule(batchMs);
  }

  /** Whether this long has passed since the first call with this key. Controllers run again when it has. */
  elapsed(key: string, ms: number): boolean {
    const known = this.deadlines.get(key);
    if (known) return known.passed;
    const deadline = { passed: false };
    this.deadlines.set(key, deadline);
    setTimeout(() => {
      deadline.passed = true;
      this.wake();
    }, ms).unref();
    return false;
  }

  private schedule(ms: number): void {
    this.batch ??= setTimeout(() => {
      this.batch = undefined;
      if (this.mayRun()) for (const loop of this.loops) void this.run(loop);
    }, ms).unref();
  }

  private async run(loop: Controllers["loops"][number]): Promise<void> {
    if (loop.running || !loop.stale) return;
    loop.running = true;
    loop.stale = false;
    let delay = batchMs;
    try {
      await loop.controller();
    } catch (error) {
      if (!isTransient(error) && this.mayRun()) this.onError(error);
      loop.stale = true;
      delay = retryMs;
    }
    loop.running = false;
    if (loop.stale) this.schedule(delay);
  }
}
