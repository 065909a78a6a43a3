/** Tells clawfleet's config keys from those of the user's own program, and catches ours in the wrong namespace. */
import { distance } from "fastest-levenshtein";
import { SECTIONS } from "./schema";
import { declaredKeys } from "./stack-file/project";
import { fromJson, isBlank, isRecord } from "./values";
import { missingSpace } from "./values/issues";
import { HIDDEN, type Problem } from "./values/problems";

/** The namespace that the docs and examples use. */
const DOCUMENTED = "clawfleet";

const isSection = (name: string): name is keyof typeof SECTIONS => Object.hasOwn(SECTIONS, name);

/** Whether two words differ only in case, in punctuation, or by one wrong or swapped letter (two in a long word). */
function isNearMiss(one: string, other: string): boolean {
  const [typed = "", meant = ""] = [one, other].map((word) => word.toLowerCase().replace(/[-_.]/g, ""));
  const lettersOf = (word: string) => word.split("").sort().join("");
  return distance(typed, meant) <= (meant.length >= 8 || lettersOf(typed) === lettersOf(meant) ? 2 : 1);
}

/**
 * The keys that the project file declares for the user's own program. One that is spelt nearly as ours needs a `type`,
 * since the project file can also set our keys for every stack, and can mistype them.
 */
export function userKeys(projectDir?: string): string[] {
  return Object.entries(declaredKeys(projectDir)).flatMap(([name, declaration]) => {
    const hasType = isRecord(declaration) && "type" in declaration;
    const mayBeOurs = hasType ? isSection(name) : Object.keys(SECTIONS).some((ours) => isNearMiss(name, ours));
    return mayBeOurs ? [] : [name];
  });
}

/** What is left for clawfleet: the keys of the project's namespace, without that prefix and without the user's own. */
export function ourSettings(all: Record<string, unknown>, project: string, projectDir?: string): typeof all {
  const theirs = userKeys(projectDir);
  const inProject = Object.entries(all)
    .filter(([key]) => key.startsWith(`${project}:`))
    .map(([key, value]) => [key.slice(project.length + 1), value] as const);
  return Object.fromEntries(inProject.filter(([name]) => !theirs.includes(name)));
}

/** Whether the value is a map that this section would take, as in a stack file copied from another project. */
function fitsSection(name: keyof typeof SECTIONS, value: unknown): boolean {
  const map = fromJson(value);
  return isRecord(map) && Object.keys(map).length > 0 && SECTIONS[name].safeParse(map).success;
}

function isMisplaced(namespace: string, name: string, value: unknown, project: string): boolean {
  if (namespace === DOCUMENTED) return true;
  if (!isSection(name)) return false;
  const isSlip = [project, DOCUMENTED].some((meant) => isNearMiss(namespace, meant));
  return isSlip || namespace === "hcloud" || fitsSection(name, value);
}

/** A mistyped namespace would otherwise drop a whole section, and with it perhaps an allow-list or a pool. */
export function namespaceProblems(all: Record<string, unknown>, project: string): Problem[] {
  return Object.entries(all).flatMap(([key, value]) => {
    const [namespace = "", name = ""] = key.split(":");
    if (namespace === project) return [];
    if (isSection(namespace) && isBlank(value)) return [missingSpace([], namespace)];
    if (!isMisplaced(namespace, name, value, project)) return [];
    const fix = `but this project's keys begin with ${project}:; rename it to ${project}:${name}`;
    return [{ key, value: HIDDEN, fix }];
  });
}
