import { isOlder, versionParts } from "../../config/schema/release";
import type { Problem } from "../../config/values/problems";

export const minorOf = (version: string): number => versionParts(version)[1] ?? 0;

/** Why nodes that run these versions of k3s cannot go to `target`. */
export function upgradeProblems(running: string[], target: string): Problem[] {
  const sorted = running.toSorted((a, b) => (isOlder(a, b) ? -1 : 1));
  const [oldest, newest] = [sorted[0], sorted.at(-1)];
  const problem = (fix: string): Problem[] => [{ key: "release.k3s", value: target, fix }];
  if (newest && isOlder(target, newest))
    return problem(`but k3s cannot go back from ${newest}; use that or a later one`);
  if (!oldest || minorOf(target) <= minorOf(oldest) + 1) return [];
  return problem(`which skips a minor from ${oldest}; upgrade to a v1.${minorOf(oldest) + 1} release first`);
}
