import { DUMPS_NAMESPACE, NAMESPACE, PODS } from "../../plan/names/clawmanager";
import { ifExists, type Kube } from "../kubernetes/client";
import { runJob, templateOfCronJob, withEnv } from "../kubernetes/job";

/** Earlier releases ran dumps beside the app, and a backup is most wanted just before the upgrade from one. */
async function namespaceOfDumps({ core }: Kube): Promise<string> {
  return (await ifExists(core.readNamespace({ name: DUMPS_NAMESPACE }))) ? DUMPS_NAMESPACE : NAMESPACE;
}

/**
 * Dumps the database now, as its schedule would.
 * @param spare the id of a dump that must not be pruned
 * @returns the dump's id, or a line that starts with "skipped:"
 */
export async function takeDump(kube: Kube, reason: "manual" | "upgrade" | "replaced", seconds: number, spare = "") {
  const namespace = await namespaceOfDumps(kube);
  const template = withEnv(await templateOfCronJob(kube, namespace, PODS.dump), {
    DUMP_REASON: reason,
    DUMP_SPARE: spare,
  });
  return runJob(kube, { namespace, name: `${PODS.dump}-${reason}`, template, goal: "a dump of the database", seconds });
}
