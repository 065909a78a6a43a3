/** The pods that probe, as data. */
import type { V1Pod, V1PodSpec } from "@kubernetes/client-node";
import { asUser, NOBODY, UNPRIVILEGED } from "../../plan/kubernetes/security";

/** Its value is the run's namespace. */
export const RUN_LABEL = "clawfleet/verify";
export const CONTAINER = "probe";
export const MOUNT = "/data";
/** Even if the run is killed, its pods end. */
const LIFE_SECONDS = 900;

export interface PodWish {
  name: string;
  /** @default the run's own */
  namespace?: string;
  labels?: Record<string, string>;
  spec: Pick<V1PodSpec, "nodeSelector" | "tolerations" | "affinity" | "nodeName" | "hostNetwork">;
  /** @default one that sleeps */
  command?: string[];
  /** To mount. @default an empty directory */
  claim?: string;
  /** Runs it as root, with these capabilities. @default a pod that Pod Security's `restricted` admits */
  root?: { capabilities: string[] };
}

export interface Run {
  namespace: string;
  /** The namespace's. */
  uid: string;
  image: string;
  pullSecrets: string[];
}

export function describePod(run: Run, { name, namespace = run.namespace, claim, root, ...wish }: PodWish): V1Pod {
  const owner = { apiVersion: "v1", kind: "Namespace", name: run.namespace, uid: run.uid, controller: true };
  const container = {
    name: CONTAINER,
    image: run.image,
    imagePullPolicy: "IfNotPresent",
    command: wish.command ?? ["sleep", String(LIFE_SECONDS)],
    // It asks for no CPU, so that a full node has room for it.
    resources: { requests: { cpu: "0", memory: "8Mi" }, limits: { memory: "64Mi" } },
    securityContext: {
      ...UNPRIVILEGED,
      capabilities: { ...UNPRIVILEGED.capabilities, add: root?.capabilities },
      readOnlyRootFilesystem: true,
    },
    terminationMessagePolicy: "FallbackToLogsOnError",
    volumeMounts: [{ name: "data", mountPath: MOUNT }],
  };
  return {
    metadata: {
      name: `${run.namespace}-${name}`,
      namespace,
      labels: { ...wish.labels, [RUN_LABEL]: run.namespace },
      // No ReplicaSet adopts a pod that has a controller, and wherever it is, it goes with the run's namespace.
      ownerReferences: [owner],
    },
    spec: {
      ...wish.spec,
      restartPolicy: "Never",
      activeDeadlineSeconds: LIFE_SECONDS,
      terminationGracePeriodSeconds: 1,
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      imagePullSecrets: run.pullSecrets.map((secret) => ({ name: secret })),
      // Nothing sets this condition, so the pod is never Ready, and no Service would send to it.
      readinessGates: [{ conditionType: "clawfleet/never" }],
      securityContext: root ? { runAsUser: 0, seccompProfile: { type: "RuntimeDefault" } } : asUser(NOBODY),
      containers: [container],
      volumes: [{ name: "data", ...(claim ? { persistentVolumeClaim: { claimName: claim } } : { emptyDir: {} }) }],
    },
  };
}
