/** Time that passes only when everything waits, for code that sleeps and polls. */
import timers from "node:timers/promises";

/** Puts `value` in the place of a module's export or an object's property. @returns how to take that back */
export function replace<T extends object, Key extends keyof T>(owner: T, key: Key, value: T[Key]): () => void {
  const before = owner[key];
  owner[key] = value;
  return () => (owner[key] = before);
}

/** Polls come less often than in life, which only saves turns. */
const SHORTEST_MS = 6000;

interface Timer {
  at: number;
  fire: () => void;
  every?: number;
}

let now = Date.UTC(2027, 0);
const pending = new Set<Timer>();

function add(ms: number, fire: () => void, repeats = false): Timer {
  const wait = Math.max(ms, SHORTEST_MS);
  const timer = { at: now + wait, fire, ...(repeats && { every: wait }) };
  pending.add(timer);
  return timer;
}

/** @returns how to give real time back */
export function stopTime(): (() => void)[] {
  const sleep = (ms = 0) => new Promise<void>((resolve) => add(ms, resolve));
  const repeat = (fire: () => void, ms: number) => add(ms, fire, true);
  return [
    replace(Date, "now", () => now),
    replace(timers, "setTimeout", sleep as typeof timers.setTimeout),
    replace(globalThis, "setInterval", repeat as unknown as typeof setInterval),
    replace(globalThis, "clearInterval", (timer) => void pending.delete(timer as unknown as Timer)),
  ];
}

/**
 * Lets time pass until `work` has ended or its process is killed.
 * @param meanwhile what the world does whenever time passes
 */
export async function finish(work: Promise<void>, isKilled: () => boolean, meanwhile: () => void): Promise<void> {
  const deadline = now + 3_600_000;
  const ended = work.then(
    () => true,
    () => true,
  );
  try {
    while (!(await Promise.race([ended, timers.setImmediate(false)]))) {
      if (isKilled()) throw new Error("killed");
      const [next] = [...pending].sort((a, b) => a.at - b.at);
      if (!next || now > deadline) throw new RangeError("the run never ends");
      if (next.at > now) meanwhile();
      now = next.at;
      if (next.every) next.at += next.every;
      else pending.delete(next);
      next.fire();
    }
    await work;
  } finally {
    pending.clear();
    now += 60_000;
  }
}
