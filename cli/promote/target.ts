/** Whether a stack can take a release, and what to know before it does. */
import { ruleProblemsOf } from "../../config/schema";
import { isOlder, type Release } from "../../config/schema/release";
import { isRecord } from "../../config/values";
import { describeProblem, type Problem } from "../../config/values/problems";
import { upgradeProblems } from "../../plan/checks/upgrade";
import { direction, goesBackFrom, tagOf } from "../../plan/kubernetes/images";
import { NAMESPACE, PODS } from "../../plan/names/clawmanager";
import { imagesIn, type Inspection } from "./inspect";
import type { StackRecord } from "./record";

/** The versions that a stack runs: none if it is not deployed, and several after an upgrade that failed halfway. */
export interface Running {
  k3s: string[];
  longhorn: string[];
  images: { app: string[]; mysql: string[] };
}

export function runningIn(record: StackRecord | undefined, inspected: Inspection | undefined): Running {
  const { release = {}, k3s = release.k3s, longhorn = release.longhorn } = record ?? {};
  const images = isRecord(release.images) ? release.images : {};
  const versions = inspected?.cluster?.versions;
  const known = (...all: unknown[]) =>
    [...new Set(all.flat())].filter((one): one is string => typeof one === "string" && one !== "unknown");
  // The state has the version that the last run meant to install.
  const installed = known(versions?.longhorn?.running);
  return {
    k3s: known(k3s, versions?.k3s?.running),
    longhorn: installed.length > 0 ? installed : known(longhorn),
    images: {
      app: known(images.app, imagesIn(inspected, NAMESPACE, PODS.app)),
      mysql: known(images.mysql, imagesIn(inspected, NAMESPACE, PODS.mysql)),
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
    ...ruleProblemsOf({ release }),
  ];
  if (problems.length === 0) return;
  const lines = problems.map((problem) => `  - ${describeProblem(problem)}`);
  throw new Error([`${stack} cannot take this release, and its file is unchanged:`, ...lines, advice].join("\n"));
}

const ONE_WAY = {
  app: "ClawManager's migrations do not run backwards, so an earlier app meets the later database",
  mysql: "MySQL refuses data that a later series has written",
};

export function rollbackWarnings({ images }: Running, release: Release): string[] {
  return (["app", "mysql"] as const).flatMap((name) => {
    const next = release.images[name];
    const later = goesBackFrom(images[name], next);
    if (later) {
      const withDump = name === "app" ? "restore.database to the dump from before the upgrade, or " : "";
      const how = `\`pulumi up\` refuses it until you set ${withDump}confirm.${name}From to ${tagOf(later)}`;
      return [`release.images.${name} goes back from ${later}. ${ONE_WAY[name]}; ${how}.`];
    }
    const from = images[name].find((image) => direction(image, next) === "unknown");
    return from ? [`release.images.${name} may go back from ${from}. ${ONE_WAY[name]}; dump the database first.`] : [];
  });
}
