/** Jobs that a step or a command runs once and waits for. */
import type { V1EnvVar, V1Job, V1Pod, V1PodTemplateSpec } from "@kubernetes/client-node";
import { PermanentError, waitFor } from "../base/wait";
import { hasStatus, ifExists, type Kube } from "./client";

export interface OneJob {
  namespace: string;
  name: string;
  template: V1PodTemplateSpec;
  /** Completes "Timed out waiting for ...". */
  goal: string;
  seconds: number;
}

/**
 * A network policy admits a pod only some seconds after its start, and the next pod has a new address. So a program that
 * does not wait for that must be restarted in its pod. A Job fails as this restart begins, some 30 s after the first.
 */
const RESTARTS = 3;

/** Copies a template, with new values for variables that its containers already have. */
export function withEnv(template: V1PodTemplateSpec, values: Record<string, string | V1EnvVar["valueFrom"]>) {
  const copy = structuredClone(template);
  for (const container of [...(copy.spec?.initContainers ?? []), ...(copy.spec?.containers ?? [])]) {
    container.env = container.env?.map((variable) => {
      const { name } = variable;
      const value = values[name];
      if (value === undefined) return variable;
      return typeof value === "string" ? { name, value } : { name, valueFrom: value };
    });
  }
  return copy;
}

export async function templateOfCronJob(kube: Kube, namespace: string, name: string): Promise<V1PodTemplateSpec> {
  const template = (await ifExists(kube.batch.readNamespacedCronJob({ namespace, name })))?.spec?.jobTemplate.spec
    ?.template;
  if (!template) throw new Error(`There is no CronJob ${namespace}/${name}; run \`pulumi up --refresh\`.`);
  return template;
}

export async function podsOfJob(kube: Kube, namespace: string, name: string): Promise<V1Pod[]> {
  return (await kube.core.listNamespacedPod({ namespace, labelSelector: `job-name=${name}` })).items;
}

const outcomeOf = (job: V1Job): string | undefined =>
  job.status?.conditions?.find(({ type, status }) => status === "True" && ["Complete", "Failed"].includes(type))?.type;

const containersOf = ({ status }: V1Pod) => [
  ...(status?.initContainerStatuses ?? []),
  ...(status?.containerStatuses ?? []),
];

/** What the container that ended a pod said, or else why the kubelet ended it. */
export function terminationMessage(pod: V1Pod): string {
  const ends = containersOf(pod).flatMap(({ state, lastState }) => state?.terminated ?? lastState?.terminated ?? []);
  const end = ends.find(({ exitCode }) => exitCode !== 0) ?? ends.at(-1);
  return (end?.message ?? pod.status?.message ?? "").trim().split("\n").slice(-5).join("\n");
}

async function terminationMessageOfJob(kube: Kube, namespace: string, job: V1Job): Promise<string> {
  const labelSelector = `batch.kubernetes.io/controller-uid=${job.metadata?.uid ?? ""}`;
  const { items } = await kube.core.listNamespacedPod({ namespace, labelSelector });
  const phase = outcomeOf(job) === "Complete" ? "Succeeded" : "Failed";
  return terminationMessage(items.findLast((pod) => pod.status?.phase === phase) ?? items.at(-1) ?? {});
}

/**
 * Runs a Job and waits for its end. It first waits for an earlier Job of the same name, which an interrupted caller may
 * have left. The Job stays for a day, so that its logs can be read.
 * @returns its termination message
 */
export async function runJob(kube: Kube, { namespace, name, template, goal, seconds }: OneJob): Promise<string> {
  const wait = { goal, seconds, advice: `See \`kubectl -n ${namespace} logs --all-containers job/${name}\`.` };
  const read = () => ifExists(kube.batch.readNamespacedJob({ namespace, name }));
  await waitFor(wait, async () => {
    const earlier = await read();
    if (!earlier) return undefined;
    if (earlier.metadata?.deletionTimestamp) return "an earlier run is being removed";
    // A Job whose pod never started is deleted at once. It has done nothing, and would block this one for ever.
    if (!outcomeOf(earlier) && (await hasStarted(kube, namespace, name))) return "an earlier run has not ended";
    await ifExists(kube.batch.deleteNamespacedJob({ namespace, name, propagationPolicy: "Foreground" }));
    return "an earlier run is being removed";
  });
  const restartsInPlace = template.spec?.restartPolicy === "OnFailure";
  const backoffLimit = restartsInPlace ? RESTARTS : 1;
  const spec = { backoffLimit, podReplacementPolicy: "Failed", ttlSecondsAfterFinished: 86_400, template };
  await kube.batch.createNamespacedJob({ namespace, body: { metadata: { name }, spec } }).catch((error: unknown) => {
    throw hasStatus(error, 409)
      ? new Error(`Someone else has just started the Job ${namespace}/${name}; try again.`)
      : error;
  });
  let said = "";
  await waitFor(wait, async () => {
    const job = await read();
    if (!job) throw new PermanentError(`The Job ${namespace}/${name} was deleted before its end.`);
    const outcome = outcomeOf(job);
    const words = outcome !== undefined || restartsInPlace ? await terminationMessageOfJob(kube, namespace, job) : "";
    // A pod that restarts in place is deleted when its Job fails, so its message is saved at every poll.
    if (words || outcome === "Complete") said = words;
    if (outcome !== "Failed") return outcome ? undefined : "its Job has not ended";
    throw new PermanentError(`The Job for ${goal} failed${said && `: ${said}`}\n${wait.advice}`);
  });
  return said;
}

async function hasStarted(kube: Kube, namespace: string, name: string): Promise<boolean> {
  return (await podsOfJob(kube, namespace, name)).flatMap(containersOf).some(({ state }) => state?.running);
}
