import { createHash } from "node:crypto";
import type { V1Job, V1PodSpec } from "@kubernetes/client-node";
import { notOnNodeOf, onNodeOf } from "../../plan/kubernetes/affinity";
import { NOBODY, UNPRIVILEGED } from "../../plan/kubernetes/security";
import type { StepLogic } from "../base/step";
import { connect } from "./client";

export interface PrefetchInputs {
  kubeconfig: string;
  namespace: string;
  images: string[];
  /** The `app` label of the pod whose node needs the images. If it is left out, every node gets them. */
  beside?: string;
  tolerations?: V1PodSpec["tolerations"];
}

const NAME = "clawfleet-prefetch";
const GIVE_UP_SECONDS = 900;

function prefetchJob({ images, beside, tolerations }: PrefetchInputs, pods: number): V1Job {
  const size = { cpu: "10m", memory: "32Mi" };
  const spec: V1PodSpec = {
    restartPolicy: "Never",
    automountServiceAccountToken: false,
    securityContext: { runAsNonRoot: true, runAsUser: NOBODY, seccompProfile: { type: "RuntimeDefault" } },
    affinity: beside ? onNodeOf(beside) : notOnNodeOf(NAME),
    tolerations,
    containers: images.map((image, index) => ({
      name: `image-${index}`,
      image,
      imagePullPolicy: "IfNotPresent",
      command: ["true"],
      resources: { requests: size, limits: { memory: size.memory } },
      securityContext: UNPRIVILEGED,
    })),
  };
  return {
    metadata: { name: `${NAME}-${createHash("sha256").update(images.join()).digest("hex").slice(0, 8)}` },
    spec: {
      completions: pods,
      parallelism: pods,
      backoffLimit: 0,
      activeDeadlineSeconds: GIVE_UP_SECONDS,
      ttlSecondsAfterFinished: 0,
      template: { metadata: { labels: { app: NAME } }, spec },
    },
  };
}

/** Starts the pulls that a later pod would wait for, with a Job that runs nothing and removes itself. */
export const prefetch: StepLogic<PrefetchInputs> = {
  incidental: ["kubeconfig", "tolerations"],
  async apply(inputs) {
    const { kubeconfig, namespace, beside } = inputs;
    try {
      const kube = await connect(kubeconfig);
      const pods = beside ? 1 : (await kube.core.listNode()).items.length;
      await kube.batch.createNamespacedJob({ namespace, body: prefetchJob(inputs, pods) });
    } catch {
      // A failure is ignored, since this only saves time. The pod that needs an image pulls it too, and reports errors.
    }
    return {};
  },
};
