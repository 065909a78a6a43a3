// The real CoreDNS behind the Deployment that the simulated k3s makes.
import { kind } from "../../cluster/kube/kinds";
import type { Kube } from "../../cluster/kube/kube";
import { ADDRESSES, BUCKET_URL } from "./addresses";

/** It forwards nothing: the only name outside the cluster is the bucket's. */
export const COREFILE = `.:53 {
  errors
  kubernetes cluster.local in-addr.arpa
  hosts {
    ${ADDRESSES.internet} ${BUCKET_URL.hostname}
    fallthrough
  }
}
`;

const group = "rbac.authorization.k8s.io";
const Role = kind(`${group}/v1`, "ClusterRole", "cluster");
const Binding = kind(`${group}/v1`, "ClusterRoleBinding", "cluster");

export async function allowDns(kube: Kube): Promise<void> {
  const metadata = { name: "sandbox-coredns" };
  const resources = ["endpoints", "endpointslices", "services", "pods", "namespaces"];
  await kube.ensure(Role, {
    metadata,
    rules: [{ apiGroups: ["", "discovery.k8s.io"], resources, verbs: ["list", "watch"] }],
  });
  await kube.ensure(Binding, {
    metadata,
    roleRef: { apiGroup: group, kind: Role.kind, ...metadata },
    subjects: [{ kind: "ServiceAccount", namespace: "kube-system", name: "default" }],
  });
}
