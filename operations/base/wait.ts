import { setTimeout as sleep } from "node:timers/promises";

/** Thrown inside `waitFor` when waiting longer cannot help. */
export class PermanentError extends Error {}

export function describeError(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  // The Kubernetes client puts whole replies, headers included, into its messages.
  const body: unknown = Reflect.get(error, "body");
  return /"message":\s*"((?:[^"\\]|\\.)*)"/.exec(typeof body === "string" ? body : "")?.[1] ?? error.message;
}

export interface Wait {
  /** Completes "Timed out waiting for ...". */
  goal: string;
  seconds: number;
  /** Where to look and what to do. */
  advice: string;
}

/**
 * Polls `obstacle`, which says what is still in the way, until it returns undefined. An error that it throws counts as
 * an obstacle too, since APIs come and go while a cluster changes. It must not write to the object that it waits on,
 * because a controller drops its work on an object that has changed in the meantime.
 */
export async function waitFor(
  { goal, seconds, advice }: Wait,
  obstacle: () => Promise<string | undefined>,
): Promise<void> {
  const deadline = Date.now() + seconds * 1000;
  for (let attempt = 1; ; attempt++) {
    const last = await obstacle().catch((error: unknown) => {
      if (error instanceof PermanentError) throw error;
      return describeError(error);
    });
    if (last === undefined) return;
    if (Date.now() >= deadline) throw new Error(`Timed out after ${seconds} s waiting for ${goal}: ${last}. ${advice}`);
    await sleep(Math.min(200 * attempt, 1000));
  }
}

/** Repeats an action until it has once succeeded. */
export async function retry<T>(wait: Wait, action: () => Promise<T>): Promise<T> {
  let result!: T;
  await waitFor(wait, async () => void (result = await action()));
  return result;
}
