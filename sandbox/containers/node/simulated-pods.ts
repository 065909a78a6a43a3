// Which pods stay simulated on a real node: those that would act on their host, and the controllers that it simulates.
import type { PodObject } from "../../cluster/kube/kinds";

const NAMESPACES = ["longhorn-system", "cert-manager"];
const LABELS = {
  app: ["kured", "clawfleet-host-update", "clawfleet-etcd-members", "clawfleet-stay-out"],
  "job-name": ["clawfleet-etcd-snapshot"],
  "k8s-app": ["metrics-server"],
};

export const isSimulated = ({ metadata: { namespace = "", labels = {} } }: PodObject): boolean =>
  NAMESPACES.includes(namespace) || Object.entries(LABELS).some(([key, values]) => values.includes(labels[key] ?? ""));

/** The same rule in the API's terms: these select all other pods. */
export const REAL_PODS = {
  fieldSelector: NAMESPACES.map((namespace) => `metadata.namespace!=${namespace}`).join(),
  labelSelector: Object.entries(LABELS)
    .map(([key, values]) => `${key} notin (${values.join()})`)
    .join(),
};
