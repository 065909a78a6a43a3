import type { V1PodTemplateSpec } from "@kubernetes/client-node";
import type { Bucket } from "../../config/schema/s3";
import { NAMESPACE as namespace, PODS } from "../../plan/names/clawmanager";
import { BucketClient } from "../backups/bucket";
import type { StepLogic } from "../base/step";
import { describeError, waitFor } from "../base/wait";
import { connect, ifExists, type Kube } from "../kubernetes/client";
import { runJob, withEnv } from "../kubernetes/job";
import { findSource } from "../restore/pick";
import { takeDump } from "./take-dump";

export interface Load {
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
async function load(kube: Kube, wanted: Load, folder: string): Promise<void> {
  const { endpoint, bucket, region, accessKey, secretKey } = wanted.source;
  const forget = () => ifExists(kube.core.deleteNamespacedSecret({ namespace, name: KEYS }));
  await forget();
  await kube.core.createNamespacedSecret({
    namespace,
    body: { metadata: { name: KEYS }, stringData: { accessKey, secretKey } },
  });
  const template = withEnv(wanted.template as V1PodTemplateSpec, {
    S3_URL: endpoint,
    S3_BUCKET: bucket,
    S3_REGION: region,
    S3_FOLDER: folder,
    S3_ACCESS_KEY: { secretKeyRef: { name: KEYS, key: "accessKey" } },
    S3_SECRET_KEY: { secretKeyRef: { name: KEYS, key: "secretKey" } },
    DUMP_ID: wanted.dump,
    LOAD_MODE: wanted.generation === undefined ? "if-empty" : "replace",
    LOAD_TOKEN: `${wanted.ownFolder.split("/").at(-1) ?? ""}.${tokenOf(wanted)}`,
  });
  const job = { namespace, name: PODS.load, template, goal: `the load of ${wanted.dump}`, seconds: wanted.seconds };
  await runJob(kube, job).finally(forget);
}

/** @returns how to start it again */
async function stopApp(kube: Kube, seconds: number): Promise<() => Promise<unknown>> {
  const app = { namespace, name: PODS.app };
  const scale = (replicas = 1) =>
    ifExists(kube.apps.patchNamespacedDeploymentScale({ ...app, body: { spec: { replicas } } }));
  const replicas = (await ifExists(kube.apps.readNamespacedDeployment(app)))?.spec?.replicas;
  await scale(0);
  await waitFor(
    { goal: "ClawManager to stop", seconds, advice: `See \`kubectl -n ${namespace} get pods\`.` },
    async () => {
      const { length } = (await kube.core.listNamespacedPod({ namespace, labelSelector: `app=${PODS.app}` })).items;
      return length > 0 ? `${length} of its pods are left` : undefined;
    },
  );
  return () => scale(replicas);
}

/** Loads a dump before the app starts. Whatever reads `loaded` at its start is restarted by the next load. */
export const loadedDatabase: StepLogic<{ kubeconfig: string; load?: Load }, { loaded: string }> = {
  changed({ loaded }, { load: wanted }) {
    if (wanted?.generation === undefined) return false;
    if (tokenOf(wanted) !== loaded) return true;
    if (wanted.needed !== true) return false;
    throw new Error(
      `release.images.app goes back, but restore.database is ${wanted.dump}, which has been loaded before. Set it to the ` +
        `dump from before this upgrade, or set restore.generation to ${wanted.generation + 1} to load that one again.`,
    );
  },
  async apply({ kubeconfig, load: wanted }) {
    if (!wanted) return { loaded: "" };
    const { source, section, from, dump, seconds } = wanted;
    const folder = await findSource(await BucketClient.open(source, section), from, dump);
    const kube = await connect(kubeconfig);
    if (wanted.generation === undefined) {
      await load(kube, wanted, folder);
      return { loaded: tokenOf(wanted) };
    }
    const resume = await stopApp(kube, seconds);
    await takeDump(kube, "replaced", seconds, dump).catch(async (error: unknown) => {
      await resume();
      throw new Error(`The database was not replaced, since it could not be saved first. ${describeError(error)}`);
    });
    await load(kube, wanted, folder).catch((error: unknown) => {
      const next = "ClawManager stays stopped until `pulumi up` has loaded this dump or another.";
      throw new Error(
        `${describeError(error)}\n${next} The database as it was is in the newest dump that ends in -replaced.`,
      );
    });
    return { loaded: tokenOf(wanted) };
  },
};
