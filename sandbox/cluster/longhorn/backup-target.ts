import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../../system/log";
import { each } from "../kube/controllers";
import { ConfigMap, Secret } from "../kube/kinds";
import { Backup, BackupTarget, BackupVolume, finalizer, namespace, released } from "../kube/longhorn";
import { now, truth, withConditions } from "../kube/objects";
import { secretText } from "../kube/secrets";
import type { ClusterContext } from "../model/context";
import { reflect, type Found } from "./backup-objects";
import { Backupstore } from "./backupstore";
import { readMap } from "./settings";

const units: Record<string, number> = { h: 3_600_000, m: 60_000, s: 1000 };

/** Every object is looked at again this often (longhorn-manager, util/client/client.go). */
const resyncMs = 30_000;

const milliseconds = (duration = "") =>
  [...duration.matchAll(/(\d+)([hms])/g)].reduce((sum, [, n, unit = ""]) => sum + Number(n) * (units[unit] ?? 0), 0);

/** The BackupTarget `default`: its settings, its health, and the objects that stand for what it holds. */
export class DefaultTarget {
  private applied?: string;
  private synced?: { cause: string; requestedAt?: string };
  private poll = 0;
  private readings = 0;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly context: ClusterContext) {}

  async reconcile(): Promise<void> {
    const { kube } = this.context;
    await this.applyDefaults();
    await this.followDeletions();
    if (!this.object) return;
    const { spec, status } = this.object;
    const { backupTargetURL, credentialSecret = "", pollInterval, syncRequestedAt: requestedAt } = spec;
    const interval = backupTargetURL ? milliseconds(pollInterval) : 0;
    if (interval > 0 && this.context.elapsed(`poll ${this.poll} ${interval}`, interval)) this.poll++;
    const secretVersion = kube.get(Secret, credentialSecret, namespace)?.metadata.resourceVersion;
    const cause = JSON.stringify([backupTargetURL, credentialSecret, secretVersion, this.poll, this.applied]);
    // A request counts only if it is later, in whole seconds, than the last sync.
    const requested =
      (requestedAt ?? "") > (status?.lastSyncedAt ?? "") &&
      (requestedAt !== this.synced?.requestedAt || this.context.elapsed(`resync ${this.readings}`, resyncMs));
    if (cause === this.synced?.cause && !requested) return;
    this.synced = undefined;
    await this.sync();
    this.synced = { cause, requestedAt };
  }

  /** Works on the store with the keys that the Secret has now, and while nothing else does. */
  use<T>(work: (store: Backupstore) => Promise<T>): Promise<T> {
    const result = this.queue.then(() => work(this.open()));
    this.queue = result.catch(() => undefined);
    return result;
  }

  /** Reads the store, and brings the cluster's objects up to date. */
  sync(): Promise<void> {
    const result = this.queue.then(() => this.read());
    this.queue = result.catch(() => undefined);
    return result;
  }

  private get object() {
    return this.context.kube.get(BackupTarget, "default", namespace);
  }

  private async read(): Promise<void> {
    const { kube } = this.context;
    const [url, startedAt] = [this.object?.spec.backupTargetURL ?? "", now()];
    const generation = this.object?.metadata.generation;
    this.readings++;
    await sleep(url ? (this.context.delays.backupSync ?? 0) : 0, undefined, { ref: false });
    const found: Found[] = [];
    let problem = "";
    try {
      const store = this.open();
      for (const volume of await store.volumes()) found.push({ volume, backups: await store.backups(volume.Name) });
    } catch (error) {
      problem = messageOf(error);
    }
    if (!problem || !url) await reflect(kube, url, found);
    // The result is written over the object as it was read, so an edit in between loses it. That edit starts the next
    // reading (longhorn-manager, reconcile in controller/backup_target_controller.go).
    if (!this.object || this.object.metadata.generation !== generation) return;
    const reason = problem && "Unavailable";
    await kube.setStatus(BackupTarget, this.object, {
      available: !problem,
      lastSyncedAt: problem ? undefined : startedAt,
      conditions: withConditions(this.object.status?.conditions, [
        { type: "Unavailable", status: truth(problem !== ""), reason, message: problem },
      ]),
    });
  }

  private open(): Backupstore {
    const { backupTargetURL: url, credentialSecret = "" } = this.object?.spec ?? {};
    if (!url) throw new Error("backup target URL is empty");
    const [, bucket, region = "", folder = ""] = /^s3:\/\/([^@/]+)@([^/]+)(\/.*)$/.exec(url) ?? [];
    if (!bucket) throw new Error(`${url} is not of the form s3://BUCKET@REGION/PATH`);
    const secret = secretText(this.context.kube, credentialSecret, namespace);
    if (!secret) throw new Error(`the credential Secret "${credentialSecret}" does not exist`);
    const remote = this.context.openBucket({
      bucket,
      region,
      endpoint: secret.AWS_ENDPOINTS ?? `https://s3.${region}.amazonaws.com`,
      accessKey: secret.AWS_ACCESS_KEY_ID ?? "",
      secretKey: secret.AWS_SECRET_ACCESS_KEY ?? "",
    });
    return new Backupstore(remote, folder);
  }

  /** Each edit of the ConfigMap applies once; a key that it leaves out keeps its value. */
  private async applyDefaults(): Promise<void> {
    const { kube } = this.context;
    const version = kube.get(ConfigMap, "longhorn-default-resource", namespace)?.metadata.resourceVersion;
    const given = readMap(kube, "longhorn-default-resource", "default-resource.yaml");
    await kube.ensure(BackupTarget, {
      metadata: { name: "default", namespace, finalizers: [finalizer] },
      spec: { backupTargetURL: "", credentialSecret: "", pollInterval: "300s" },
    });
    if (!this.object || version === this.applied) return;
    const seconds = given["backupstore-poll-interval"];
    const spec = {
      backupTargetURL: given["backup-target"],
      credentialSecret: given["backup-target-credential-secret"],
      pollInterval: seconds ? `${seconds}s` : undefined,
    };
    await kube.patch(BackupTarget, this.object, { spec });
    this.applied = version;
  }

  /** Deleting a Backup or a BackupVolume deletes its files, if the target is available. */
  private async followDeletions(): Promise<void> {
    const { kube } = this.context;
    const deleted = [
      ...kube.list(Backup).map((object) => ({ kind: Backup, object })),
      ...kube.list(BackupVolume).map((object) => ({ kind: BackupVolume, object })),
    ].filter(({ object: { metadata } }) => metadata.deletionTimestamp && metadata.finalizers?.includes(finalizer));
    await each(deleted, async ({ kind, object }) => {
      const { name, labels: { "backup-volume": volume = "" } = {} } = object.metadata;
      const erase = (store: Backupstore) =>
        kind === Backup ? store.deleteBackup(volume, name) : store.deleteVolume(volume);
      // What cannot be erased comes back with the next sync.
      if (this.object?.status?.available) await this.use(erase).catch(() => undefined);
      await kube.patch(kind, object, released(object));
      this.synced = undefined;
    });
  }
}
