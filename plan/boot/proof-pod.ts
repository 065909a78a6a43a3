import type { V1Pod } from "@kubernetes/client-node";
import { file, type HostFile } from "./cloud-config";

const PROOFS = "/run/clawfleet-proof";

/** The pod with which the update script finds out whether a node still starts pods. The script fills in `@RUN@`. */
export function proofPod(image: string): HostFile {
  const pod: V1Pod = {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name: "clawfleet-proof", namespace: "kube-system" },
    // It uses the pods' network and the cluster's DNS, since a change can break either.
    spec: {
      restartPolicy: "OnFailure",
      terminationGracePeriodSeconds: 0,
      containers: [
        {
          name: "proof",
          image,
          // The pod that runs the update has already pulled this image.
          imagePullPolicy: "IfNotPresent",
          command: ["touch", `${PROOFS}/@RUN@`],
          securityContext: { runAsUser: 0, allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
          volumeMounts: [{ name: "proofs", mountPath: PROOFS }],
        },
      ],
      volumes: [{ name: "proofs", hostPath: { path: PROOFS, type: "Directory" } }],
    },
  };
  return file("/etc/clawfleet/proof-pod.json", JSON.stringify(pod));
}
