/** Makes the pods and claims of one run, all of which belong to a namespace of its own. */
import { randomBytes } from "node:crypto";
import type { V1Pod } from "@kubernetes/client-node";
import { describeError, PermanentError, waitFor } from "../../operations/base/wait";
import { hasStatus, ifExists, type Kube } from "../../operations/kubernetes/client";
import { terminationMessage } from "../../operations/kubernetes/job";
import { nameOf } from "../../plan/kubernetes/objects";
import { NAMESPACE } from "../../plan/names/clawmanager";
import { TENANT_OBJECT, TENANT_POLICIES, tenantNamespace } from "../../plan/names/tenants";
import type { Exec } from "./exec";
import { CONTAINER, describePod, RUN_LABEL, type PodWish, type Run } from "./pods";

const START_SECONDS = 180;

export interface Cluster {
  kube: Kube;
  exec: Exec;
  pause: (seconds: number, signal: AbortSignal) => Promise<void>;
}

export interface Probe {
  node: string;
  /** Runs a shell script, and returns what it printed. */
  run(script: string, ...args: string[]): Promise<string>;
}

export interface Lab {
  start(wish: PodWish): Promise<Probe>;
  claim(name: string, className: string, accessMode: string): Promise<void>;
  pause(seconds: number): Promise<void>;
}

export const newRunName = (): string => `clawfleet-verify-${randomBytes(4).toString("hex")}`;
export const isRunName = (name: string): boolean => /^clawfleet-verify-[0-9a-f]{8}$/.test(name);

/** Longhorn's scheduled backups take the volumes that are in no other group. */
const NO_BACKUPS = {
  "recurring-job.longhorn.io/source": "enabled",
  "recurring-job-group.longhorn.io/clawfleet-verify": "enabled",
};

/** It is labelled as those of ClawManager's users are, under the Pod Security level that ClawManager runs at. */
async function createNamespace({ core }: Kube, name: string): Promise<string> {
  const model = await core.readNamespace({ name: NAMESPACE });
  const levels = Object.entries(model.metadata?.labels ?? {}).filter(([key]) => key.startsWith("pod-security."));
  const labels = { ...Object.fromEntries(levels), "managed-by": "clawreef", [RUN_LABEL]: name };
  return (await core.createNamespace({ body: { metadata: { name, labels } } })).metadata?.uid ?? "";
}

/** A fleet's nodes know the mirrors and logins. On another cluster, ClawManager's pods may get theirs from Secrets. */
async function copyPullSecrets({ core }: Kube, namespace: string): Promise<string[]> {
  const { items } = await core.listNamespacedPod({ namespace: NAMESPACE });
  const names = new Set(items.flatMap(({ spec }) => spec?.imagePullSecrets ?? []).flatMap(({ name }) => name ?? []));
  for (const name of names) {
    const { type, data } = (await ifExists(core.readNamespacedSecret({ namespace: NAMESPACE, name }))) ?? {};
    if (data) await core.createNamespacedSecret({ namespace, body: { metadata: { name }, type, data } });
  }
  return [...names];
}

/** Gives the run's namespace the policy that the first user's has, so that a probe there meets what a desktop meets. */
async function copyTenantPolicy({ custom }: Kube, namespace: string): Promise<void> {
  const original = { ...TENANT_POLICIES, namespace: tenantNamespace(1), name: TENANT_OBJECT };
  const policy = (await ifExists(custom.getNamespacedCustomObject(original))) as object | undefined;
  if (!policy) return;
  const body = { ...policy, metadata: { name: TENANT_OBJECT } };
  await custom.createNamespacedCustomObject({ ...TENANT_POLICIES, namespace, body });
}

async function refuseIfServed({ core }: Kube, { metadata: { namespace = "", labels = {} } = {} }: V1Pod) {
  const serving = (await core.listNamespacedService({ namespace })).items.find(({ spec }) => {
    const wanted = Object.entries(spec?.selector ?? {});
    return wanted.length > 0 && wanted.every(([key, value]) => labels[key] === value);
  });
  if (serving) throw new PermanentError(`The Service ${namespace}/${nameOf(serving)} would select the probe's pod.`);
}

async function whyWaiting({ core }: Kube, { metadata, status }: V1Pod): Promise<string> {
  const fieldSelector = `type=Warning,involvedObject.uid=${metadata?.uid ?? ""}`;
  const { items } = await core.listNamespacedEvent({ namespace: metadata?.namespace ?? "", fieldSelector });
  const waiting = status?.containerStatuses?.[0]?.state?.waiting;
  const unscheduled = status?.conditions?.find(({ type }) => type === "PodScheduled")?.message;
  return waiting?.message ?? unscheduled ?? items.at(-1)?.message ?? `it is ${waiting?.reason ?? "Pending"}`;
}

/** A new namespace takes a moment to get its service account, and refuses pods until then. */
function refusal(error: unknown): never {
  const reason = describeError(error);
  const isFinal = [400, 403, 422].some((code) => hasStatus(error, code)) && !/service ?account/.test(reason);
  throw isFinal ? new PermanentError(`The cluster refuses the probe's pod: ${reason}.`) : error;
}

/** @returns its node */
async function startPod(kube: Kube, body: V1Pod, signal: AbortSignal): Promise<string> {
  const where = { namespace: body.metadata?.namespace ?? "", name: nameOf(body) };
  let node = "";
  await refuseIfServed(kube, body);
  await waitFor({ goal: `the pod ${where.name}`, seconds: START_SECONDS, advice: "" }, async () => {
    if (signal.aborted) throw new PermanentError("It was interrupted.");
    const pod =
      (await ifExists(kube.core.readNamespacedPod(where))) ??
      (await kube.core.createNamespacedPod({ namespace: where.namespace, body }).catch(refusal));
    if (["Failed", "Succeeded"].includes(pod.status?.phase ?? ""))
      throw new PermanentError(`The pod ${where.name} ended at once: ${terminationMessage(pod)}`);
    node = pod.spec?.nodeName ?? "";
    return pod.status?.containerStatuses?.[0]?.state?.running ? undefined : whyWaiting(kube, pod);
  });
  return node;
}

export async function openLab(
  { kube, exec, pause }: Cluster,
  { namespace, image }: Pick<Run, "namespace" | "image">,
  signal: AbortSignal,
): Promise<Lab> {
  const uid = await createNamespace(kube, namespace);
  await copyTenantPolicy(kube, namespace);
  const run = { namespace, uid, image, pullSecrets: await copyPullSecrets(kube, namespace) };
  return {
    async start(wish) {
      const pod = describePod(run, wish);
      const node = await startPod(kube, pod, signal);
      const where = { namespace: wish.namespace ?? namespace, pod: nameOf(pod), container: CONTAINER };
      const inPod = (script: string, ...args: string[]) => exec(where, ["sh", "-c", script, "probe", ...args], signal);
      return { node, run: inPod };
    },
    async claim(name, storageClassName, accessMode) {
      signal.throwIfAborted();
      const spec = { storageClassName, accessModes: [accessMode], resources: { requests: { storage: "1Gi" } } };
      const body = { metadata: { name, labels: NO_BACKUPS }, spec };
      await kube.core.createNamespacedPersistentVolumeClaim({ namespace, body });
    },
    pause: (seconds) => pause(seconds, signal),
  };
}
