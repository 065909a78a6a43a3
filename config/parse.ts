import { createHash } from "node:crypto";
import { FLEET_ONLY, ruleProblemsOf, SECTIONS, type Config } from "./schema";
import { MAX_SERVERS } from "./schema/fleet";
import { NAME_PATTERN } from "./schema/name";
import { NO_FLEET } from "./schema/own-cluster";
import { allPools, mostNodes } from "./schema/pools";
import { toProblems, unknownKey } from "./values/issues";
import { excessOf } from "./values/limits";
import { HIDDEN, refuse, type Problem } from "./values/problems";

/**
 * The default `name` is `project-stack`. If that is no valid host name, it is shortened and gets a hash to stay unique.
 */
export function defaultName(project: string, stack: string): string {
  const name = `${project}-${stack}`;
  if (NAME_PATTERN.test(name)) return name;
  const stem = name
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^[^a-z]+/, "");
  return `${stem.slice(0, 23).replace(/-$/, "") || "fleet"}-${createHash("sha256").update(name).digest("hex").slice(0, 6)}`;
}

const withoutFleet = (sections: Record<string, unknown>) =>
  Object.fromEntries(Object.entries(sections).filter(([key]) => !FLEET_ONLY.includes(key)));

/** Beside `cluster`, a section that needs a fleet is refused if it was typed, and the rules that read it do not run. */
function ownClusterProblems(valid: Record<string, unknown>, raw: Record<string, unknown>): Problem[] {
  return [
    ...FLEET_ONLY.filter((key) => raw[key]).map((key) => ({ key, value: HIDDEN, fix: NO_FLEET })),
    ...ruleProblemsOf(withoutFleet(valid), withoutFleet(raw)),
  ];
}

function refuseExcess(raw: Record<string, unknown>): void {
  const excess = excessOf(raw);
  if (!excess) return;
  const key = Object.keys(SECTIONS).find((name) => excessOf([raw[name]])) ?? "config";
  refuse([{ key, value: HIDDEN, fix: `but ${excess}, which is the limit; make it smaller` }]);
}

/** Whether a fleet is so far past the limit that the planner, which works node by node, would take too long over it. */
const isVast = ({ controlPlane, nodePools }: Partial<Config>): boolean =>
  controlPlane !== undefined &&
  nodePools !== undefined &&
  mostNodes(allPools({ controlPlane, nodePools, app: { agentPools: [] } })) > 2 * MAX_SERVERS;

/**
 * Validates the keys of the Pulumi project's namespace.
 * @param earlier problems found elsewhere, to be reported together with these
 * @param isMoot whether to ignore a broken rule, because a value that it read is a stand-in for an encrypted one
 * @returns config that is well-formed, and the rules that it breaks, for the planner to report with its own
 */
export function parseConfig(
  raw: Record<string, unknown>,
  earlier: Problem[] = [],
  isMoot: (problem: Problem) => boolean = () => false,
): { config: Config; ruleProblems: Problem[] } {
  refuseExcess(raw);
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
  const found = raw.cluster ? ownClusterProblems(valid, raw) : ruleProblemsOf(valid, raw);
  const ruleProblems = found.filter((problem) => !isMoot(problem));
  if (problems.length > 0 || isVast(valid)) refuse([...problems, ...ruleProblems]);
  return { config: valid as Config, ruleProblems };
}
