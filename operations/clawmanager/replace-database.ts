/** Replaces a database that has data, in such a way that a later run can go on or go back. */
import { DUMPS_NAMESPACE, NAMESPACE as namespace, PODS } from "../../plan/names/clawmanager";
import { describeError, PermanentError, waitFor } from "../base/wait";
import { ifExists, type Kube } from "../kubernetes/client";
import { runJob, withEnv } from "../kubernetes/job";
import { dropRecord, readRecord, writeRecord, type LoadRecord } from "./load-record";
import { takeDump } from "./take-dump";

const APP = { namespace, name: PODS.app };

const replicasOfApp = async (kube: Kube): Promise<number> =>
  (await ifExists(kube.apps.readNamespacedDeployment(APP)))?.spec?.replicas ?? 0;

const scaleApp = (kube: Kube, replicas: number) =>
  ifExists(kube.apps.patchNamespacedDeploymentScale({ ...APP, body: { spec: { replicas } } }));

async function stopApp(kube: Kube, seconds: number): Promise<void> {
  await scaleApp(kube, 0);
  const wait = { goal: "ClawManager to stop", seconds, advice: `See \`kubectl -n ${namespace} get pods\`.` };
  await waitFor(wait, async () => {
    const { length } = (await kube.core.listNamespacedPod({ namespace, labelSelector: `app=${PODS.app}` })).items;
    return length > 0 ? `${length} of its pods are left` : undefined;
  });
}

async function resume(kube: Kube, { replicas }: LoadRecord): Promise<void> {
  await scaleApp(kube, replicas);
  await dropRecord(kube);
}

/**
 * Leaves the app stopped. The rollout that follows a load starts it.
 * @param dump the one that `load` loads
 */
export async function replaceDatabase(
  kube: Kube,
  { dump, template, seconds }: Pick<LoadRecord, "template" | "seconds"> & { dump: string },
  load: () => Promise<void>,
): Promise<void> {
  const [earlier, running] = await Promise.all([readRecord(kube), replicasOfApp(kube)]);
  const record = { ...earlier, replicas: earlier?.replicas ?? running, template, seconds };
  // Someone has started the app since the last try, so what the database has now is what counts.
  if (running > 0) record.mayHaveLoaded = false;
  await writeRecord(kube, record);
  await stopApp(kube, seconds);

  if (!record.mayHaveLoaded) {
    const said = await takeDump(kube, "replaced", seconds, dump).catch(async (error: unknown) => {
      if (!record.saved) await resume(kube, record);
      throw new Error(`The database was not replaced, since it could not be saved first. ${describeError(error)}`);
    });
    // What an earlier try has half loaded is not dumped, and that try's dump still holds.
    if (!said.startsWith("skipped:")) record.saved = said;
  }

  await writeRecord(kube, { ...record, mayHaveLoaded: true });
  await load().catch(async (error: unknown) => {
    if (error instanceof PermanentError) await writeRecord(kube, record);
    throw new Error(
      `${describeError(error)}\nClawManager stays stopped. Run \`pulumi up\` again to load this dump or another, or ` +
        "take the edit back and run `pulumi up`, which starts it on the database as it was" +
        (record.saved ? ` (dump ${record.saved}).` : "."),
    );
  });
  await dropRecord(kube);
}

/**
 * Takes back a replacement that has not ended, and starts the app.
 * @returns the dump of the database as it was, if the load had got as far as making one
 */
export async function undoReplacement(kube: Kube): Promise<string | undefined> {
  const record = await readRecord(kube);
  if (!record) return undefined;
  const { saved, seconds } = record;
  if (saved) {
    // Once someone has started the app by hand, a whole database may have newer data than the dump, and stays.
    const replaces = record.mayHaveLoaded === true && (await replicasOfApp(kube)) === 0;
    if (replaces) await takeDump(kube, "replaced", seconds, saved);
    // The mode if-empty takes a half-loaded database for empty, and leaves one that the load never touched.
    const env = { DUMP_ID: saved, LOAD_MODE: replaces ? "replace" : "if-empty", LOAD_TOKEN: `undo.${saved}` };
    const goal = `the load of ${saved}, which is the database as it was`;
    await runJob(kube, {
      namespace: DUMPS_NAMESPACE,
      name: PODS.load,
      template: withEnv(record.template, env),
      goal,
      seconds,
    });
  }
  await resume(kube, record);
  return saved;
}
