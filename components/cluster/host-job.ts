/** Runs the update script on one host, by way of a privileged pod. */
import { randomUUID } from "node:crypto";
import type { V1Job } from "@kubernetes/client-node";
import type { HostFile } from "../../plan/boot/cloud-config";
import { scriptCommand } from "../kubernetes/script";
import { lastWords } from "../steps/job";
import { unlessThere, type Kube } from "../steps/kube";
import { Hopeless, waitFor, type Wait } from "../steps/wait";
import { persist } from "./service";

const namespace = "kube-system";
const labels = { app: "clawfleet-host-update" };
const labelSelector = `app=${labels.app}`;

function describeJob(name: string, nodeName: string, image: string, files: HostFile[]): V1Job {
  const items = files.map((file, i) => ({
    key: String(i),
    path: file.path.slice(1),
    mode: parseInt(file.permissions, 8),
  }));
  const container = {
    name: "update",
    image,
    command: scriptCommand(require.resolve("../../plan/boot/files/hand-over.sh")),
    securityContext: { privileged: true },
    terminationMessagePolicy: "FallbackToLogsOnError",
    volumeMounts: [
      { name: "bundle", mountPath: "/bundle", readOnly: true },
      { name: "host", mountPath: "/host" },
    ],
  };
  const spec = {
    nodeName,
    hostPID: true,
    restartPolicy: "Never",
    automountServiceAccountToken: false,
    priorityClassName: "system-node-critical",
    tolerations: [{ operator: "Exists" }],
    containers: [container],
    volumes: [
      { name: "bundle", secret: { secretName: name, items } },
      { name: "host", hostPath: { path: "/" } },
    ],
  };
  return { metadata: { name, labels }, spec: { backoffLimit: 0, template: { metadata: { labels }, spec } } };
}

/** Also takes what an interrupted run left. */
async function clear(kube: Kube): Promise<void> {
  await kube.batch.deleteCollectionNamespacedJob({ namespace, labelSelector, propagationPolicy: "Background" });
  await kube.core.deleteCollectionNamespacedSecret({ namespace, labelSelector });
}

export async function runOnHost(kube: Kube, node: string, image: string, files: HostFile[], wait: Wait): Promise<void> {
  const name = `${labels.app}-${randomUUID().slice(0, 8)}`;
  const stringData = Object.fromEntries(files.map((file, i) => [String(i), file.content]));
  await persist(node, "be rid of earlier updates", () => clear(kube));
  try {
    await persist(node, "receive its update", async () => {
      await kube.core
        .createNamespacedSecret({ namespace, body: { metadata: { name, labels }, stringData } })
        .catch(unlessThere);
      await kube.batch
        .createNamespacedJob({ namespace, body: describeJob(name, node, image, files) })
        .catch(unlessThere);
    });
    await waitFor(wait, async () => {
      const [pod] = (await kube.core.listNamespacedPod({ namespace, labelSelector: `job-name=${name}` })).items;
      const state = pod?.status?.containerStatuses?.[0]?.state;
      if (pod?.status?.phase === "Succeeded") return undefined;
      if (pod?.status?.phase !== "Failed")
        return `its pod is ${state?.waiting?.reason ?? pod?.status?.phase ?? "missing"}`;
      const said = lastWords(pod);
      throw new Hopeless(`The update of node ${node} failed, and no later node was touched:\n${said}\n${wait.advice}`);
    });
  } finally {
    await persist(node, "be rid of its update's Job", () => clear(kube));
  }
}
