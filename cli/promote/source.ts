/** Whether a stack's release has proved itself. */
import { commandLine } from "../../config/environment/invocation";
import { parseConfig } from "../../config/parse";
import type { ImageName, Release } from "../../config/schema/release";
import { NAMESPACE, PODS } from "../../plan/names/clawmanager";
import { EDGE } from "../../plan/names/edge";
import { imagesIn, type Inspection } from "./inspect";
import type { StackRecord } from "./record";

/** Which of the release's images each Deployment runs. Add-ons declare theirs. */
const IMAGE_OF: Record<string, ImageName> = {
  [PODS.app]: "app",
  [PODS.mysql]: "mysql",
  [PODS.objectStore]: "objectStore",
  [PODS.redis]: "redis",
  [PODS.teamRedis]: "redis",
  [PODS.skillScanner]: "skillScanner",
  [PODS.openclaw]: "openclaw",
  [PODS.hermes]: "hermes",
  [EDGE.app]: "traefik",
};

/** The release of the last update, if that ran to its end. */
export function deployedRelease(stack: string, record: StackRecord | undefined): Release {
  const refusal = (reason: string) => new Error(`Cannot promote from ${stack}: ${reason}.`);
  const up = `\`pulumi up --stack ${stack}\``;
  if (!record) throw refusal("there is no such stack; `pulumi stack ls` lists them");
  const { history, pending, release } = record;
  if (history[0]?.result === "in-progress") throw refusal(`its ${history[0].kind} is still running; wait for its end`);
  if (pending > 0) {
    throw refusal(
      `an update is running or was killed; wait, or run \`${commandLine("repair", "--stack", stack)}\` and ${up}`,
    );
  }
  // A refresh succeeds after a failed update too.
  const last = history.find(({ kind }) => kind === "update" || kind === "destroy");
  if (last && last.result !== "succeeded") throw refusal(`its last ${last.kind} ${last.result}; run ${up} to its end`);
  if (!release) throw refusal(`nothing is deployed there; run ${up}`);
  if (!last) throw refusal(`its history holds no update; run ${up}`);
  try {
    return parseConfig({ name: "source", release }).config.release;
  } catch (error) {
    const problems = (error as Error).message.replace(/^.*/, "");
    throw refusal(`this checkout does not know its release; use the one that deployed it, or run ${up}${problems}`);
  }
}

const REFRESH = "run `pulumi up --refresh`";

function* addOnDrift(inspected: Inspection): Iterable<string> {
  for (const { namespace = "", images, workloads } of inspected.addOns ?? []) {
    for (const { name, imageKeys } of workloads.filter((one) => one.imageKeys.length > 0)) {
      const [running, planned] = [imagesIn(inspected, namespace, name), imageKeys.flatMap((key) => images[key] ?? [])];
      const strange = running.filter((image) => !planned.includes(image));
      if (strange.length === 0) continue;
      const absent = planned.filter((image) => !running.includes(image));
      yield `${name} runs ${strange.join(", ")}, not ${absent.join(", ") || "only its own images"}; ${REFRESH}`;
    }
  }
}

/** Throws unless the cluster is healthy, and runs the release and its add-ons' images. Returns warnings. */
export function vouchFor(stack: string, release: Release, inspected: Inspection): string[] {
  const problems = [...inspected.problems, ...addOnDrift(inspected)];
  const warnings = [];
  // A killed or targeted `up` changes workloads, and leaves no failure in the history.
  for (const [deployment, name] of Object.entries(IMAGE_OF)) {
    const running = imagesIn(inspected, deployment === EDGE.app ? EDGE.namespace : NAMESPACE, deployment);
    const released = release.images[name];
    if (running.length === 0 || running.includes(released)) continue;
    const drift = `${deployment} runs ${running.join(", ")}, not ${released}`;
    if (name !== "openclaw" && name !== "hermes") problems.push(`${drift}; ${REFRESH}`);
    else warnings.push(`in ${stack}, ${drift}. What an admin rolls out in ClawManager is not promoted.`);
  }
  if (problems.length === 0) return warnings;
  throw new Error([`Cannot promote from ${stack}: it is not healthy.`, ...problems].join("\n  - "));
}
