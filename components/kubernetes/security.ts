/** What pods run as. Steps use it too, so it loads nothing of the provider's SDK. */
import type * as k8s from "@pulumi/kubernetes";

export const NOBODY = 65534;

/** For images that we know run so. */
export const UNPRIVILEGED = { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } };

export function asUser(uid: number): k8s.types.input.core.v1.PodSecurityContext {
  return {
    runAsNonRoot: true,
    runAsUser: uid,
    runAsGroup: uid,
    fsGroup: uid,
    fsGroupChangePolicy: "OnRootMismatch",
    seccompProfile: { type: "RuntimeDefault" },
  };
}
