import { createHash } from "node:crypto";
import { MAX_SERVERS } from "./fleet";
import { toProblems, unknownKey } from "./issues";
import { excessOf } from "./limits";
import { fleetKeysBesideCluster, HETZNER_SECTIONS, ownClusterHasNoFleet, volumesNeedLonghorn } from "./own-cluster";
import { allPools, countNodes } from "./pools";
import { HIDDEN, refuse, type Problem } from "./problems";
import { restoreIsWhole } from "./restore";
import { quorumProblems, RULES } from "./rules";
import { NAME_PATTERN, SECTIONS, type Config } from "./schema";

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

const check = (valid: Partial<Config>): Problem[] =>
  [...RULES, restoreIsWhole, ownClusterHasNoFleet, volumesNeedLonghorn].flatMap((rule) => rule(valid));

/** A rule that reads the fleet's keys does not run without them. */
function brokenWithoutFleet(raw: Record<string, unknown>, valid: Record<string, unknown>): Problem[] {
  const rest = Object.entries(valid).filter(([key]) => !HETZNER_SECTIONS.includes(key));
  return [...fleetKeysBesideCluster(raw), ...check(Object.fromEntries(rest))];
}

function refuseExcess(raw: Record<string, unknown>): void {
  const excess = excessOf(raw);
  if (!excess) return;
  const key = Object.keys(SECTIONS).find((name) => excessOf([raw[name]])) ?? "config";
  refuse([{ key, value: HIDDEN, fix: `but ${excess}, which is the limit; make it smaller` }]);
}

/** The planner works node by node, so it is not asked for its problems with a fleet far past the limit. */
const isVast = ({ controlPlane, nodePools }: Partial<Config>): boolean =>
  controlPlane !== undefined &&
  nodePools !== undefined &&
  countNodes(allPools({ controlPlane, nodePools })) > 2 * MAX_SERVERS;

/**
 * Validates the keys of the project's namespace.
 * @param earlier problems found elsewhere, to be reported together with these
 * @param isMoot whether a broken rule says nothing, because a value that it read is a stand-in
 * @returns config that is well-formed, and the rules that it breaks, for the planner to report with its own
 */
export function parseConfig(
  raw: Record<string, unknown>,
  earlier: Problem[] = [],
  isMoot: (problem: Problem) => boolean = () => false,
): { config: Config; broken: Problem[] } {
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
  const found = raw.cluster ? brokenWithoutFleet(raw, valid) : [...quorumProblems(raw.controlPlane), ...check(valid)];
  const broken = found.filter((problem) => !isMoot(problem));
  if (problems.length > 0 || isVast(valid)) refuse([...problems, ...broken]);
  return { config: valid as Config, broken };
}
