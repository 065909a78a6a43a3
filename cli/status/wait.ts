/** For a pipeline: Longhorn goes on rebuilding and restarting things for minutes after `pulumi up` has ended. */
import { setTimeout as sleep } from "node:timers/promises";
import { InvalidArgumentError } from "commander";
import type { Report } from "./report";

const PAUSE_MS = 5000;

export function parseSeconds(text: string): number {
  if (/^\d+s?$/.test(text.trim())) return parseInt(text);
  throw new InvalidArgumentError("It must be a whole number of seconds, such as 600.");
}

/** Returns the first healthy report. Failing that, it looks once more when the time is up, and returns that one. */
export async function untilHealthy<T extends Pick<Report, "healthy" | "problems">>(
  look: () => Promise<T>,
  seconds: number,
  say: (line: string) => void,
  clock = { now: () => Date.now(), sleep: (ms: number) => sleep(ms) },
): Promise<T> {
  const deadline = clock.now() + seconds * 1000;
  let said = "";
  for (;;) {
    const isLast = clock.now() >= deadline;
    const report = await look();
    if (report.healthy || isLast) return report;
    const line = `Waiting: ${report.problems.join("; ")}`;
    if (line !== said) say((said = line));
    await clock.sleep(Math.max(0, Math.min(PAUSE_MS, deadline - clock.now())));
  }
}
