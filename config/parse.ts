import { createHash } from "node:crypto";
import type { z } from "zod";
import { fleetKeysBesideCluster, HETZNER_SECTIONS, ownClusterHasNoFleet, volumesNeedLonghorn } from "./own-cluster";
import { HIDDEN, refuse, suggest, type Problem } from "./problems";
import { restoreIsWhole } from "./restore";
import { quorumProblems, RULES } from "./rules";
import { NAME_PATTERN, SECTIONS, type Config } from "./schema";
import { isRecord } from "./values";

/** `project-stack`, made fit for host names without letting two stacks share the result. */
export function defaultName(project: string, stack: string): string {
  const name = `${project}-${stack}`;
  if (NAME_PATTERN.test(name)) return name;
  const stem = name
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^[^a-z]+/, "");
  return `${stem.slice(0, 23).replace(/-$/, "") || "fleet"}-${createHash("sha256").update(name).digest("hex").slice(0, 6)}`;
}

function unknownKey(path: string[], name: string, value: unknown, known: string[]): Problem {
  // Text under a mistyped key may be a secret, and nothing here could tell.
  const shown = typeof value === "number" || typeof value === "boolean" ? value : HIDDEN;
  return { key: [...path, name].join("."), value: shown, fix: `but there is no such key; ${suggest(name, known)}` };
}

function toProblems(section: string, issue: z.core.$ZodIssue): Problem[] {
  const path = [section, ...issue.path.map(String)];
  const key = path.join(".").replace(/\.(\d+)(?=\.|$)/g, "[$1]");
  if (issue.code === "unrecognized_keys") {
    const input: unknown = issue.input;
    return issue.keys.map((name) => unknownKey(path, name, isRecord(input) && input[name], issue.message.split(" ")));
  }
  if (issue.code === "invalid_key")
    return issue.issues.map(({ message }) => ({ key, value: path.at(-1), fix: message }));
  return [{ key, value: issue.input, fix: issue.message }];
}

const check = (valid: Partial<Config>): Problem[] =>
  [...RULES, restoreIsWhole, ownClusterHasNoFleet, volumesNeedLonghorn].flatMap((rule) => rule(valid));

/** A rule that reads the fleet's keys does not run without them. */
function brokenWithoutFleet(raw: Record<string, unknown>, valid: Record<string, unknown>): Problem[] {
  const rest = Object.entries(valid).filter(([key]) => !HETZNER_SECTIONS.includes(key));
  return [...fleetKeysBesideCluster(raw), ...check(Object.fromEntries(rest))];
}

/**
 * Validates the keys of the project's namespace.
 * @param earlier problems found elsewhere, to be reported together with these
 * @returns config that is well-formed, and the rules that it breaks, for the planner to report with its own
 */
export function parseConfig(
  raw: Record<string, unknown>,
  earlier: Problem[] = [],
): { config: Config; broken: Problem[] } {
  const known = Object.keys(SECTIONS);
  const problems = [...earlier];
  for (const name of Object.keys(raw).filter((key) => !known.includes(key))) {
    problems.push(unknownKey([], name, raw[name], known));
  }
  const valid: Record<string, unknown> = {};
  for (const [name, schema] of Object.entries(SECTIONS)) {
    const result = schema.safeParse(raw[name] === "" ? undefined : (raw[name] ?? undefined), { reportInput: true });
    if (result.success) valid[name] = result.data;
    else problems.push(...result.error.issues.flatMap((issue) => toProblems(name, issue)));
  }
  const broken = raw.cluster ? brokenWithoutFleet(raw, valid) : [...quorumProblems(raw.controlPlane), ...check(valid)];
  if (problems.length > 0) refuse([...problems, ...broken]);
  return { config: valid as Config, broken };
}
