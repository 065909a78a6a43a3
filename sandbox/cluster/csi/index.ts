import type { Hetzner } from "../../hetzner";
import { inTurn, type Controller } from "../kube/controllers";
import { Claim, Event, PersistentVolume, Pod, type PodObject, type Stored } from "../kube/kinds";
import { claimNames, isFinished, now, quantity } from "../kube/objects";
import type { ClusterContext } from "../model/context";
import { ClientError, HetznerClient } from "../model/hetzner-client";
import { registration, type Registered } from "./nodes";
import { containerOf, driver, driverPods, environmentOf, reachesMetadata } from "./pods";
import { attach, expand, provision, reclaim, wantedGb, type Running, type VolumeObject } from "./volumes";

type Project = Pick<Hetzner, "endpoint" | "project">;

/** Something that one sidecar has to do, and where its failure is reported. */
interface Task {
  sidecar: string;
  reason: string;
  about: Stored & { kind: string };
  run: (running: Running) => Promise<void>;
}

const retryMs = 2000;

/** Hetzner's CSI driver. It works only while its pods are ready, and only with the token that they started with. */
export function hetznerCsi(context: ClusterContext, hetzner: Project): Controller[] {
  const registered: Registered = new Map();
  const controller = new CsiController(context, hetzner, registered);
  return [registration(context, hetzner, registered), () => controller.reconcile()];
}

class CsiController {
  /** By pod. Undefined for one that would have died at its start. */
  private readonly started = new Map<string, Running | undefined>();
  /** The server that each volume was last given to. */
  private readonly attached = new Map<string, number | null>();
  private readonly failures = new Map<string, number>();

  constructor(
    private readonly context: ClusterContext,
    private readonly hetzner: Project,
    private readonly registered: Registered,
  ) {}

  async reconcile(): Promise<void> {
    const [pod] = driverPods(this.context.kube, "controller");
    if (!pod) return;
    if (!this.started.has(pod.metadata.uid)) this.started.set(pod.metadata.uid, this.start(pod));
    const running = this.started.get(pod.metadata.uid);
    if (!running) return;
    const tasks = [...this.tasks()].filter(({ sidecar }) => containerOf(pod, sidecar));
    // Hetzner locks a server while it takes a volume.
    await inTurn(tasks.map((task) => () => this.attempt(task, running)));
  }

  private start(pod: PodObject): Running | undefined {
    const { kube } = this.context;
    const env = environmentOf(pod, kube);
    const findsLocation = (env.HCLOUD_VOLUME_DEFAULT_LOCATION ?? env.KUBE_NODE_NAME) ? true : reachesMetadata(pod);
    if (!env.HCLOUD_TOKEN || !findsLocation) return undefined;
    const pairs = (env.HCLOUD_VOLUME_EXTRA_LABELS ?? "").split(",").filter(Boolean);
    return {
      kube,
      // Whatever HCLOUD_ENDPOINT says: nothing leaves the sandbox.
      api: new HetznerClient(this.hetzner.endpoint, env.HCLOUD_TOKEN),
      labels: Object.fromEntries(pairs.map((pair) => pair.split("=")).map(([key = "", value = ""]) => [key, value])),
      namesClaims: containerOf(pod, "csi-provisioner")?.args?.includes("--extra-create-metadata") ?? false,
    };
  }

  private *tasks(): Iterable<Task> {
    const { kube } = this.context;
    for (const claim of kube.list(Claim)) {
      const { annotations, deletionTimestamp, uid } = claim.metadata;
      // Kubernetes sets this once any wait for a first consumer is over.
      if (annotations?.["volume.kubernetes.io/storage-provisioner"] !== driver || deletionTimestamp) continue;
      const about = { ...claim, kind: Claim.kind };
      const pv = kube.get(PersistentVolume, claim.spec?.volumeName ?? `pvc-${uid}`);
      if (!pv) {
        yield { sidecar: "csi-provisioner", reason: "ProvisioningFailed", about, run: (it) => provision(it, claim) };
      } else if (wantedGb(claim) * 2 ** 30 > quantity(claim.status?.capacity?.storage)) {
        yield { sidecar: "csi-resizer", reason: "VolumeResizeFailed", about, run: (it) => expand(it, pv, claim) };
      }
    }
    for (const pv of kube.list(PersistentVolume).filter(({ spec }) => spec?.csi?.driver === driver)) {
      const about = { ...pv, kind: PersistentVolume.kind };
      const server = this.serverFor(pv);
      if (pv.status?.phase === "Released" && pv.spec?.persistentVolumeReclaimPolicy === "Delete") {
        yield { sidecar: "csi-provisioner", reason: "VolumeFailedDelete", about, run: (it) => reclaim(it, pv) };
      } else if (server !== (this.attached.get(pv.metadata.uid) ?? null)) {
        const run = (it: Running) => attach(it, pv, server).then(() => void this.attached.set(pv.metadata.uid, server));
        yield { sidecar: "csi-attacher", reason: "FailedAttachVolume", about, run };
      }
    }
  }

  /** A volume stays where it is for as long as a pod there uses it. */
  private serverFor({ metadata, spec }: VolumeObject): number | null {
    const { name = "", namespace } = spec?.claimRef ?? {};
    const servers = this.context.kube
      .list(Pod)
      .filter((pod) => pod.metadata.namespace === namespace && claimNames(pod).includes(name) && !isFinished(pod))
      .flatMap((pod) => this.registered.get(pod.spec?.nodeName ?? "") ?? []);
    return servers.find((id) => id === this.attached.get(metadata.uid)) ?? servers[0] ?? null;
  }

  private async attempt({ reason, about, run }: Task, running: Running): Promise<void> {
    const { name, namespace, uid } = about.metadata;
    const key = `${reason} ${uid}`;
    const failures = this.failures.get(key) ?? 0;
    if (failures > 0 && !this.context.elapsed(`${key} ${failures}`, retryMs)) return;
    try {
      await run(running);
    } catch (error) {
      if (!(error instanceof ClientError)) throw error;
      this.failures.set(key, failures + 1);
      this.context.elapsed(`${key} ${failures + 1}`, retryMs);
      await this.context.kube.upsert(Event, {
        metadata: { name: `${uid}.${reason.toLowerCase()}`, namespace: namespace ?? "default" },
        involvedObject: { apiVersion: "v1", kind: about.kind, name, namespace, uid },
        source: { component: driver },
        type: "Warning",
        lastTimestamp: now(),
        reason,
        message: error.message,
      });
    }
  }
}
