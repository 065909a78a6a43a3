import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { each, persistently, type Controller } from "../kube/controllers";
import { Claim, CronJob, PersistentVolume, type PodObject, type Stored } from "../kube/kinds";
import type { Objects } from "../kube/kube";
import {
  namespace,
  readyPods,
  RecurringJob,
  Snapshot,
  Volume,
  type RecurringJobObject,
  type VolumeObject,
} from "../kube/longhorn";
import { now } from "../kube/objects";
import { commandOf, succeeded, type Program } from "../kubelet/jobs";
import type { ClusterContext } from "../model/context";
import { create } from "./backup-objects";
import type { DefaultTarget } from "./backup-target";
import { placementOf } from "./csi";
import { setting } from "./settings";

const ownedBy = ({ apiVersion, kind }: { apiVersion: string; kind: string }, { metadata: { name, uid } }: Stored) => [
  { apiVersion, kind, name, uid },
];

/** Keeps a CronJob for each RecurringJob. Kubernetes collects it with its owner. */
export function cronJobs({ kube }: ClusterContext): Controller {
  return () =>
    each(kube.list(RecurringJob), async (job) => {
      const { name } = job.metadata;
      const existing = kube.get(CronJob, name, namespace);
      if (existing) return kube.patch(CronJob, existing, { spec: { schedule: job.spec.cron } });
      const labels = { "longhorn.io/managed-by": "longhorn-manager", "recurring-job.longhorn.io": name };
      const image = readyPods(kube, "longhorn-manager")[0]?.spec?.containers[0]?.image;
      const pod = {
        ...placementOf(kube),
        serviceAccountName: "longhorn-service-account",
        restartPolicy: "OnFailure",
        containers: [{ name, image, command: ["longhorn-manager", "-d", "recurring-job", name] }],
      };
      await kube.ensure(CronJob, {
        metadata: { name, namespace, labels, ownerReferences: ownedBy(RecurringJob, job) },
        spec: {
          schedule: job.spec.cron,
          concurrencyPolicy: "Forbid",
          successfulJobsHistoryLimit: 1,
          failedJobsHistoryLimit: 1,
          jobTemplate: { spec: { backoffLimit: 3, template: { metadata: { labels }, spec: pod } } },
        },
      });
    });
}

/** A volume that asks for no job or group is in the group `default`. Its claim may ask in its place. */
function covers(objects: Objects, { metadata, spec }: RecurringJobObject, volume: VolumeObject): boolean {
  const { pvcName = "", namespace: where } = volume.status?.kubernetesStatus ?? {};
  const { labels: ofClaim } = objects.get(Claim, pvcName, where)?.metadata ?? {};
  const source = "recurring-job.longhorn.io/source";
  const labels = (ofClaim?.[source] === "enabled" ? ofClaim : volume.metadata.labels) ?? {};
  const asked = Object.keys(labels).filter(
    (key) => /^recurring-job(-group)?\.longhorn\.io\//.test(key) && key !== source,
  );
  if (asked.length === 0) return spec.groups?.includes("default") ?? false;
  const groups = (spec.groups ?? []).map((group) => `recurring-job-group.longhorn.io/${group}`);
  return [`recurring-job.longhorn.io/${metadata.name}`, ...groups].some((key) => labels[key] === "enabled");
}

const expired = <T>(oldestFirst: T[], retain: number) => oldestFirst.slice(0, Math.max(0, oldestFirst.length - retain));

/** Simulates `longhorn-manager recurring-job NAME`. A trim has nothing to do here. */
export function recurringJobs({ kube, contents, delays, realNodes }: ClusterContext, target: DefaultTarget): Program {
  async function snapshot(job: RecurringJobObject, volume: VolumeObject, retain: number) {
    const [name, volumeName] = [`${job.metadata.name.slice(0, 8)}-${randomUUID()}`, volume.metadata.name];
    const labels = { ...job.spec.labels, RecurringJob: job.metadata.name };
    const metadata = {
      name,
      namespace,
      labels: { longhornvolume: volumeName },
      ownerReferences: ownedBy(Volume, volume),
    };
    const spec = { volume: volumeName, createSnapshot: true, labels };
    await persistently(() =>
      create(kube, Snapshot, { metadata, spec }, { readyToUse: true, creationTime: now(), labels }),
    );
    const own = kube
      .list(Snapshot)
      .filter(({ spec }) => spec.volume === volumeName && spec.labels?.RecurringJob === labels.RecurringJob);
    await each(expired(own, retain), (old) => kube.remove(Snapshot, old));
    return { name, labels };
  }

  async function backUp(job: RecurringJobObject, volume: VolumeObject): Promise<void> {
    const { name, uid } = volume.metadata;
    const { size, accessMode = "rwo", encrypted } = volume.spec;
    const kubernetes = volume.status?.kubernetesStatus;
    await realNodes?.saveFiles(name);
    const device = contents.devices.get(uid);
    const taken = await snapshot(job, volume, 1);
    const labels = {
      ...taken.labels,
      KubernetesStatus: JSON.stringify({ lastPVCRefAt: "", lastPodRefAt: "", ...kubernetes }),
      "longhorn.io/volume-access-mode": accessMode,
      ...(encrypted && { "volume-encrypted": "enabled" }),
    };
    const storageClass = kube.get(PersistentVolume, kubernetes?.pvName ?? "")?.spec?.storageClassName ?? "";
    await target.use(async (store) => {
      await store.backUp({ volume: name, size, storageClass, snapshot: taken.name, labels, device });
      const own = (await store.backups(name)).filter(({ Labels }) => Labels?.RecurringJob === job.metadata.name);
      for (const old of expired(own, job.spec.retain ?? 1)) await store.deleteBackup(name, old.Name);
    });
  }

  /**
   * v1.12.0 calls the manager once, as it starts (longhorn-manager, NewJob in app/recurringjob/job.go). Only a
   * container that is restarted in its pod has an address that is known by then.
   */
  async function reachManager({ spec }: PodObject): Promise<void> {
    if (!delays.policyAdmission) return;
    if (spec?.restartPolicy !== "OnFailure" && spec?.containers[0]?.image?.endsWith(":v1.12.0")) {
      throw new Error("could not create longhorn-manager api client: connection refused");
    }
    await sleep(delays.policyAdmission);
  }

  async function run(pod: PodObject, name: string): Promise<void> {
    await reachManager(pod);
    // Times are in whole seconds, and no two real runs share one.
    await sleep(1000);
    const job = kube.get(RecurringJob, name, namespace);
    if (!job) throw new Error(`there is no RecurringJob ${name}`);
    const { task, retain = 1 } = job.spec;
    const detachedToo = setting(kube, "allow-recurring-job-while-volume-detached") === "true";
    const volumes = kube
      .list(Volume)
      .filter((volume) => covers(kube, job, volume))
      .filter(({ status }) => status?.robustness && status.robustness !== "faulted" && !status.restoreRequired)
      .filter(({ status }) => detachedToo || status?.state === "attached");

    await persistently(() =>
      kube.setStatus(RecurringJob, job, { executionCount: (job.status?.executionCount ?? 0) + 1 }),
    );
    if (/^snapshot(-force-create)?$/.test(task))
      await each(volumes, async (volume) => {
        await snapshot(job, volume, retain);
      });
    if (!/^backup(-force-create)?$/.test(task)) return;
    await each(volumes, (volume) => backUp(job, volume)).finally(() => persistently(() => target.sync()));
  }

  return (pod) => {
    const [, name] = /^longhorn-manager (?:-d )?recurring-job (\S+)/.exec(commandOf(pod)) ?? [];
    return name === undefined ? undefined : run(pod, name).then(succeeded);
  };
}
