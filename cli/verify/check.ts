/** The results, and how they are shown. */
import { table } from "../shared/table";

export interface Outcome {
  result: "passed" | "failed" | "unchecked";
  detail: string;
}

export interface Check extends Outcome {
  name: string;
}

/** What `--json` prints. */
export interface Report {
  ok: boolean;
  checks: Check[];
}

export const passed = (detail: string): Outcome => ({ result: "passed", detail });
export const failed = (detail: string): Outcome => ({ result: "failed", detail });
export const unchecked = (detail: string): Outcome => ({ result: "unchecked", detail });

export const named = (outcomes: Record<string, Outcome>): Check[] =>
  Object.entries(outcomes).map(([name, outcome]) => ({ name, ...outcome }));

const MAX_NAMED = 4;

/** A list that fits in a line. */
export function some(items: string[]): string {
  const distinct = [...new Set(items)];
  const more = distinct.length - MAX_NAMED;
  return distinct.slice(0, MAX_NAMED).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

export const toReport = (checks: Check[]): Report => ({
  ok: checks.every(({ result }) => result !== "failed"),
  checks,
});

export function toTable({ ok, checks }: Report): string {
  const count = (wanted: Outcome["result"]) => `${checks.filter(({ result }) => result === wanted).length} ${wanted}`;
  const rows = checks.map(({ name, result, detail }) => [
    name,
    result === "failed" ? "FAILED" : result,
    detail.replace(/\s+/g, " "),
  ]);
  const counts = [count("passed"), count("failed"), count("unchecked")].join(", ");
  return `${table(["CHECK", "RESULT", "DETAIL"], rows)}\n\n${ok ? "No check failed" : "Failed"}: ${counts}.`;
}
