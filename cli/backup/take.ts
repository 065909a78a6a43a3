/** Takes a backup of everything now. Only what has arrived in the bucket counts. */
import { BucketClient } from "../../operations/backups/bucket";
import { listDumps, listSnapshots } from "../../operations/backups/listing";
import { listVolumes } from "../../operations/backups/longhorn-store";
import { describeError } from "../../operations/base/wait";
import { takeDump } from "../../operations/clawmanager/take-dump";
import { connect, type Kube } from "../../operations/kubernetes/client";
import { runJob, templateOfCronJob } from "../../operations/kubernetes/job";
import { isReady } from "../../plan/kubernetes/objects";
import { ETCD_ROLE } from "../../plan/names/k3s";
import { BACKUP_JOB, LONGHORN_NAMESPACE } from "../../plan/names/longhorn";
import { claimedVolumes } from "./claimed";
import type { Deployed } from "./stack";

interface Run {
  kube: Kube;
  bucket: BucketClient;
  folder: string;
  seconds: number;
  shellImage: string;
}

async function database({ kube, bucket, folder, seconds }: Run): Promise<string> {
  const id = await takeDump(kube, "manual", seconds);
  if ((await listDumps(bucket, folder)).some((dump) => dump.id === id)) return id;
  throw new Error(`Its Job ended, but ${folder} has no new dump.`);
}

async function volumes({ kube, bucket, folder, seconds }: Run): Promise<string> {
  const newest = async () => new Map((await listVolumes(bucket, folder)).map((one) => [one.name, one.newest?.id]));
  const [before, wanted] = [await newest(), await claimedVolumes(kube)];
  const namespace = LONGHORN_NAMESPACE;
  const template = await templateOfCronJob(kube, namespace, BACKUP_JOB);
  // The pod keeps the restart policy OnFailure: Longhorn v1.12.0 calls its manager only once, and the network
  // policies may not admit a new pod yet.
  for (const container of template.spec?.containers ?? []) container.terminationMessagePolicy = "FallbackToLogsOnError";
  await runJob(kube, { namespace, name: `${BACKUP_JOB}-manual`, template, goal: "a backup of the volumes", seconds });
  // Longhorn's Job also succeeds when it has skipped a volume.
  const [after, remaining] = [await newest(), new Set((await claimedVolumes(kube)).map(({ name }) => name))];
  const missed = wanted.filter(({ name }) => remaining.has(name) && after.get(name) === before.get(name));
  if (missed.length === 0) return `${wanted.length} backed up`;
  const advice = `See \`kubectl -n ${namespace} logs job/${BACKUP_JOB}-manual\`.`;
  throw new Error(`There is no new backup of ${missed.map(({ claim }) => claim).join(", ")}. ${advice}`);
}

/** k3s takes an extra etcd snapshot only when asked on a server's own host, and never prunes such snapshots. */
async function etcd({ kube, bucket, folder, seconds, shellImage: image }: Run): Promise<string> {
  const before = new Set((await listSnapshots(bucket, folder)).map(({ id }) => id));
  const k3s = "chroot /host /usr/local/bin/k3s etcd-snapshot";
  const container = {
    name: "snapshot",
    image,
    command: ["sh", "-c", `${k3s} save && ${k3s} prune`],
    securityContext: { privileged: true },
    terminationMessagePolicy: "FallbackToLogsOnError",
    volumeMounts: [{ name: "host", mountPath: "/host" }],
  };
  const spec = {
    tolerations: [{ operator: "Exists" }],
    hostNetwork: true,
    hostPID: true,
    restartPolicy: "Never",
    automountServiceAccountToken: false,
    containers: [container],
    volumes: [{ name: "host", hostPath: { path: "/" } }],
  };
  const { items } = await kube.core.listNode({ labelSelector: ETCD_ROLE });
  const job = { namespace: "kube-system", name: "clawfleet-etcd-snapshot" };
  const template = { spec: { ...spec, nodeName: items.find(isReady)?.metadata?.name } };
  await runJob(kube, { ...job, template, goal: "a snapshot of etcd", seconds });
  const taken = (await listSnapshots(bucket, folder)).find(({ id }) => !before.has(id));
  if (taken) return taken.id;
  throw new Error(`Its Job ended, but ${folder} has no new snapshot.`);
}

/** @returns whether every part succeeded. A failure of one does not stop the others. */
export async function takeBackup(stack: Deployed, say: (line: string) => void): Promise<boolean> {
  const { bucket, folder, covers, timeoutSeconds: seconds } = stack.backups;
  const kube = await connect(stack.kubeconfig);
  await kube.readyz().catch((error: unknown) => {
    throw new Error(`The cluster does not answer (${describeError(error)}), so no backup can be taken.`);
  });
  const run = {
    kube,
    bucket: await BucketClient.open(bucket),
    folder,
    seconds,
    shellImage: stack.release.images.shell,
  };
  await run.bucket.list(folder);
  say(`Backing up to ${folder} in the bucket ${bucket.bucket}`);
  const parts = { database, ...(covers.volumes && { volumes }), ...(covers.etcd && { etcd }) };
  let complete = true;
  // In this order, since a restore to a dump takes the volumes' backups that are nearest to it.
  for (const [name, take] of Object.entries(parts)) {
    const outcome = await take(run).catch((error: unknown) => {
      complete = false;
      return `FAILED. ${describeError(error)}`;
    });
    say(`  ${name}: ${outcome}`);
  }
  return complete;
}
