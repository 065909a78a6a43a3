/** Runs a command on one host, by way of a privileged pod that has the host's files at /host. */
import { randomUUID } from "node:crypto";
import type { V1Job } from "@kubernetes/client-node";
import type { HostFile } from "../../plan/boot/cloud-config";
import { waitFor, type Wait } from "../base/wait";
import { unlessThere, type Kube } from "../kubernetes/client";
import { podsOfJob, terminationMessage } from "../kubernetes/job";
import { retryOnNode } from "./in-service";

const namespace = "kube-system";

export interface HostTask {
  /** The start of the Job's name. Callers hold the lock, since a task clears away others of its `app`. */
  app: string;
  /** Whether it leaves the tasks on other nodes alone. */
  sideBySide?: boolean;
  /** Any image with a shell and chroot. */
  image: string;
  command: string[];
  /** Files that the pod finds below /bundle. */
  files?: HostFile[];
  hostNetwork?: boolean;
  /** Is called at each poll, and may end the wait with a PermanentError. */
  watch?: () => Promise<void>;
}

type Labels = Record<string, string>;

const labelsOf = (node: string, { app, sideBySide }: HostTask): Labels => ({
  app,
  ...(sideBySide && { "clawfleet/node": node }),
});

function describeJob(name: string, nodeName: string, task: HostTask): V1Job {
  const { image, command, files, hostNetwork } = task;
  const labels = labelsOf(nodeName, task);
  const items = files?.map((file, i) => ({
    key: String(i),
    path: file.path.slice(1),
    mode: parseInt(file.permissions, 8),
  }));
  const container = {
    name: "task",
    image,
    command,
    securityContext: { privileged: true },
    terminationMessagePolicy: "FallbackToLogsOnError",
    volumeMounts: [
      ...(items ? [{ name: "bundle", mountPath: "/bundle", readOnly: true }] : []),
      { name: "host", mountPath: "/host" },
    ],
  };
  const spec = {
    nodeName,
    hostPID: true,
    hostNetwork,
    restartPolicy: "Never",
    automountServiceAccountToken: false,
    priorityClassName: "system-node-critical",
    tolerations: [{ operator: "Exists" }],
    containers: [container],
    volumes: [
      ...(items ? [{ name: "bundle", secret: { secretName: name, items } }] : []),
      { name: "host", hostPath: { path: "/" } },
    ],
  };
  return { metadata: { name, labels }, spec: { backoffLimit: 0, template: { metadata: { labels }, spec } } };
}

/** The nodes on which an interrupted run has left a task of this app, whose end nobody has seen. */
export async function interruptedOn(kube: Kube, app: string): Promise<string[]> {
  const { items } = await kube.batch.listNamespacedJob({ namespace, labelSelector: `app=${app}` });
  return items.flatMap(({ spec }) => spec?.template.spec?.nodeName ?? []);
}

/** Deletes the Jobs and Secrets with these labels, also those that an interrupted run left. */
export async function clearTasks(kube: Kube, labels: Labels): Promise<void> {
  const labelSelector = Object.entries(labels)
    .map((label) => label.join("="))
    .join();
  await kube.batch.deleteCollectionNamespacedJob({ namespace, labelSelector, propagationPolicy: "Background" });
  await kube.core.deleteCollectionNamespacedSecret({ namespace, labelSelector });
}

/** @returns how the command ended, and its termination message or last lines */
export async function runOnHost(kube: Kube, node: string, task: HostTask, wait: Wait) {
  const { app, files, watch } = task;
  const labels = labelsOf(node, task);
  const name = `${app}-${randomUUID().slice(0, 8)}`;
  const result = { succeeded: false, said: "" };
  await retryOnNode(node, `be rid of earlier Jobs ${app}`, () => clearTasks(kube, labels));
  try {
    await retryOnNode(node, `receive the Job ${name}`, async () => {
      if (files) {
        const stringData = Object.fromEntries(files.map((file, i) => [String(i), file.content]));
        const body = { metadata: { name, labels }, stringData };
        await kube.core.createNamespacedSecret({ namespace, body }).catch(unlessThere);
      }
      await kube.batch.createNamespacedJob({ namespace, body: describeJob(name, node, task) }).catch(unlessThere);
    });
    await waitFor(wait, async () => {
      await watch?.();
      const [pod] = await podsOfJob(kube, namespace, name);
      const phase = pod?.status?.phase ?? "missing";
      if (!pod || !["Succeeded", "Failed"].includes(phase)) {
        return `its pod is ${pod?.status?.containerStatuses?.[0]?.state?.waiting?.reason ?? phase}`;
      }
      Object.assign(result, { succeeded: phase === "Succeeded", said: terminationMessage(pod) });
      return undefined;
    });
    return result;
  } finally {
    await retryOnNode(node, `be rid of the Job ${name}`, () => clearTasks(kube, labels));
  }
}
