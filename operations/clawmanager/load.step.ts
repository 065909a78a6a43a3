import type { V1PodTemplateSpec } from "@kubernetes/client-node";
import type { Bucket } from "../../config/schema/s3";
import { DUMPS_NAMESPACE as namespace, PODS } from "../../plan/names/clawmanager";
import { BucketClient } from "../backups/bucket";
import type { StepLogic } from "../base/step";
import { connect, ifExists, type Kube } from "../kubernetes/client";
import { runJob, withEnv } from "../kubernetes/job";
import { findSource } from "../restore/pick";
import { foreignDumpKey, type KeySources } from "./dump-key";
import { replaceDatabase, undoReplacement } from "./replace-database";

export interface Load extends KeySources {
  source: Bucket;
  section: string;
  from: string;
  dump: string;
  /** Set to replace a database that has data, once for each value. */
  generation?: number;
  /** Whether the app goes back in this run, and may only because of this load. */
  needed?: boolean;
  /** The stack's own folder. A dump carries the record of its source's loads, which must not count as ours. */
  ownFolder: string;
  /** A V1PodTemplateSpec, which has no keys yet. */
  template: unknown;
  seconds: number;
}

const KEYS = "clawmanager-restore-keys";
const tokenOf = ({ dump, generation }: Load): string => `${dump}.${generation ?? "first"}`;

/** The source's keys are in the cluster only while the load runs. */
async function load(kube: Kube, wanted: Load & { dumpKey?: string }, folder: string, undone?: string): Promise<void> {
  const { endpoint, bucket, region, accessKey, secretKey } = wanted.source;
  const { dumpKey } = wanted;
  const forget = () => ifExists(kube.core.deleteNamespacedSecret({ namespace, name: KEYS }));
  await forget();
  await kube.core.createNamespacedSecret({
    namespace,
    body: { metadata: { name: KEYS }, stringData: { accessKey, secretKey, ...(dumpKey && { dumpKey }) } },
  });
  const template = withEnv(wanted.template as V1PodTemplateSpec, {
    S3_URL: endpoint,
    S3_BUCKET: bucket,
    S3_REGION: region,
    S3_FOLDER: folder,
    S3_ACCESS_KEY: { secretKeyRef: { name: KEYS, key: "accessKey" } },
    S3_SECRET_KEY: { secretKeyRef: { name: KEYS, key: "secretKey" } },
    ...(dumpKey && { DUMP_KEY: { secretKeyRef: { name: KEYS, key: "dumpKey" } } }),
    DUMP_ID: wanted.dump,
    LOAD_MODE: wanted.generation === undefined ? "if-empty" : "replace",
    LOAD_TOKEN: [wanted.ownFolder.split("/").at(-1), tokenOf(wanted), ...(undone ? [undone] : [])].join("."),
  });
  const job = { namespace, name: PODS.load, template, goal: `the load of ${wanted.dump}`, seconds: wanted.seconds };
  await runJob(kube, job).finally(forget);
}

export interface Inputs {
  kubeconfig: string;
  load?: Load;
  /** The time of a run that found a load unfinished. */
  driftAt?: number;
}

export interface Outputs {
  /** Whatever reads this at its start is restarted by the next load. */
  loaded: string;
  /** Names the last undo. The database may count the load that was undone as done, so later ones need other tokens. */
  undone?: string;
}

const isDue = (wanted: Load, { loaded }: Outputs): boolean =>
  wanted.generation !== undefined && tokenOf(wanted) !== loaded;

/** Loads a dump before the app starts, or takes back an unfinished load that config no longer asks for. */
export const loadedDatabase: StepLogic<Inputs, Outputs> = {
  changed(state, { load: wanted, driftAt }) {
    if (wanted && isDue(wanted, state)) return true;
    if (wanted?.generation === undefined || wanted.needed !== true) return driftAt !== undefined;
    throw new Error(
      `release.images.app goes back, but restore.database is ${wanted.dump}, which has been loaded before. Set it to the ` +
        `dump from before this upgrade, or set restore.generation to ${wanted.generation + 1} to load that one again.`,
    );
  },
  async apply({ kubeconfig, load: wanted, driftAt }, olds) {
    if (!wanted || (olds && !isDue(wanted, olds))) {
      const putBack = driftAt === undefined ? undefined : await undoReplacement(await connect(kubeconfig));
      const undone = putBack ?? olds?.undone;
      return { loaded: olds?.loaded ?? "", ...(undone && { undone }) };
    }
    const { source, section, from, dump, seconds } = wanted;
    const { undone } = olds ?? {};
    const bucket = await BucketClient.open(source, section);
    const folder = await findSource(bucket, from, dump);
    const dumpKey = await foreignDumpKey(bucket, folder, dump, wanted);
    const kube = await connect(kubeconfig);
    const loadIt = () => load(kube, { ...wanted, dumpKey }, folder, undone);
    if (wanted.generation === undefined) await loadIt();
    else await replaceDatabase(kube, { dump, seconds, template: wanted.template as V1PodTemplateSpec }, loadIt);
    return { loaded: tokenOf(wanted), ...(undone && { undone }) };
  },
};
