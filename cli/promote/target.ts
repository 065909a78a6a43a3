/** Whether a stack can take a release, and what to know before it does. */
import { PODS } from "../../components/clawmanager/names";
import { describeProblem, type Problem } from "../../config/problems";
import { isOlder, type Release } from "../../config/release";
import { RULES } from "../../config/rules";
import { isRecord } from "../../config/values";
import { upgradeProblems } from "../../plan/upgrade";
import { parseReference } from "../pin/reference";
import type { Live } from "./live";
import type { StackRecord } from "./record";

/** Empty for a stack that is not deployed. After an upgrade that failed halfway there are several versions. */
export interface Running {
  k3s: string[];
  longhorn: string[];
  images: { app: string[]; mysql: string[] };
}

export function runningIn(record: StackRecord | undefined, live: Live | undefined): Running {
  const { release = {}, k3s = release.k3s, longhorn = release.longhorn } = record ?? {};
  const images = isRecord(release.images) ? release.images : {};
  const versions = live?.report.cluster?.versions;
  const known = (...all: unknown[]) =>
    [...new Set(all.flat())].filter((one): one is string => typeof one === "string" && one !== "unknown");
  return {
    k3s: known(k3s, versions?.k3s?.running),
    longhorn: known(longhorn, versions?.longhorn?.running),
    images: {
      app: known(images.app, live?.images[PODS.app]),
      mysql: known(images.mysql, live?.images[PODS.mysql]),
    },
  };
}

/** Throws if the stack cannot go there from what it runs. */
export function checkPath(stack: string, running: Running, release: Release, advice: string): void {
  const newer = running.longhorn.find((version) => isOlder(release.longhorn, version));
  const fix = `but Longhorn cannot go back from ${newer ?? ""}; use that or a later one`;
  const problems: Problem[] = [
    ...upgradeProblems(running.k3s, release.k3s),
    ...(newer ? [{ key: "release.longhorn", value: release.longhorn, fix }] : []),
    ...RULES.flatMap((rule) => rule({ release })),
  ];
  if (problems.length === 0) return;
  const lines = problems.map((problem) => `  - ${describeProblem(problem)}`);
  throw new Error([`${stack} cannot take this release, and its file is unchanged:`, ...lines, advice].join("\n"));
}

/** Only tags that are different version numbers tell which is the earlier. */
function direction(from: string, to: string): "back" | "onward" | "unknown" {
  const [old, next] = [parseReference(from), parseReference(to)];
  const [oldTag = "", nextTag = ""] = [old.tag, next.tag];
  if (from === to || (old.digest && old.digest === next.digest)) return "onward";
  const rebuilt = oldTag === nextTag && old.digest !== undefined && next.digest !== undefined;
  if (rebuilt || ![oldTag, nextTag].every((tag) => /^v?\d+\.\d+[\d.]*(-|$)/.test(tag))) return "unknown";
  return isOlder(nextTag, oldTag) ? "back" : "onward";
}

const ONE_WAY = {
  app: "ClawManager's migrations do not run backwards, so an earlier app meets the later database",
  mysql: "MySQL refuses data that a later series has written",
};

export function rollbackWarnings({ images }: Running, release: Release): string[] {
  return (["app", "mysql"] as const).flatMap((name) => {
    const next = release.images[name];
    const from = images[name].find((image) => direction(image, next) !== "onward");
    if (!from) return [];
    const goes = direction(from, next) === "back" ? "goes" : "may go";
    return [`release.images.${name} ${goes} back from ${from}. ${ONE_WAY[name]}; dump the database first.`];
  });
}
