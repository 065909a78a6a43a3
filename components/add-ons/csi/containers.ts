/** What the controller's pod and the node plugin's have in common. */
import * as k8s from "@pulumi/kubernetes";
import type { CsiImages } from "../../../config/schema/csi";
import { UNPRIVILEGED } from "../../../plan/kubernetes/security";
import { toEnvVars, type Env } from "../../kubernetes/env";
import { toQuantities } from "../../kubernetes/resources";
import { probes } from "../../kubernetes/workload";

import core = k8s.types.input.core.v1;

/** The volume in which the driver listens, at the path where its sidecars look by default. */
export const SOCKET = { name: "socket", mountPath: "/run/csi" };
export const HEALTH_PORT = 9808;
export const CONTAINER_REQUESTS = { cpuMilli: 5, memoryMib: 16 };

export function sidecar(name: string, image: string, args: string[]): core.Container {
  return {
    name,
    image,
    args: args.length > 0 ? args : undefined,
    imagePullPolicy: "IfNotPresent",
    terminationMessagePolicy: "FallbackToLogsOnError",
    securityContext: UNPRIVILEGED,
    resources: { requests: toQuantities(CONTAINER_REQUESTS), limits: { cpu: "500m", memory: "256Mi" } },
    volumeMounts: [SOCKET],
  };
}

/** @param host the address on which its health check listens. @default the pod's */
export function driverContainer(
  images: CsiImages,
  role: "controller" | "node",
  env: Env,
  host?: string,
): core.Container {
  return {
    ...sidecar("hcloud-csi-driver", images.driver, [`-${role}`]),
    env: toEnvVars({ CSI_ENDPOINT: `unix://${SOCKET.mountPath}/socket`, ENABLE_METRICS: "false", ...env }),
    ...probes({ httpGet: { host, path: "/healthz", port: HEALTH_PORT } }),
  };
}

/** Answers the driver's health check. */
export const healthSidecar = (images: CsiImages, host = ""): core.Container =>
  sidecar("liveness-probe", images.liveness, [`--http-endpoint=${host}:${HEALTH_PORT}`]);
