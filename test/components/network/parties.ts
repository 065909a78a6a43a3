/** Everyone who could send or receive a packet. The addresses are only data. */
import type { Declared } from "../../../cli/render/declare";
import { addressAt, type NetworkPlan } from "../../../plan/fleet/network";
import { ofKind } from "../../support/stack";
import type { Endpoint, Labels, Policy } from "./evaluator";

interface Templated {
  template: { metadata: { labels: Labels } };
}

const FENCED = ["clawmanager-system", "clawfleet-dumps", "clawfleet-edge", "clawfleet-ingress", "clawfleet-autoscaler"];
const USERS = ["7", "8", "9"];

/** The declared policies, and the one that a step puts in the namespace of each user. */
export function policiesOf(declared: Declared[]): Policy[] {
  const tenants = ofKind(declared, "Tenants").flatMap(({ inputs }) => {
    const { networkPolicy } = inputs.objects as { networkPolicy: Pick<Policy, "spec"> };
    return USERS.map((user) => ({ metadata: { namespace: `clawmanager-user-${user}` }, ...networkPolicy }));
  });
  return [...ofKind(declared, "NetworkPolicy").map(({ inputs }) => inputs as unknown as Policy), ...tenants];
}

/** Declared pods go by their workload's name; those that others create, by a description. */
export function partiesOf(declared: Declared[], network: NetworkPlan): Record<string, Endpoint> {
  let nodes = 0;
  // The first address that a pod can get, which is next to its node's own.
  const pod = (namespace: string, labels: Labels, namespaceLabels?: Labels): Endpoint => ({
    ip: addressAt(network.podCidr, (nodes++ % 4) * 256 + 2),
    pod: { namespace, labels, namespaceLabels },
  });
  const ours = [...ofKind(declared, "Deployment"), ...ofKind(declared, "Job"), ...ofKind(declared, "CronJob")].flatMap(
    ({ inputs }) => {
      const { name, namespace } = inputs.metadata as { name: string; namespace: string };
      const spec = inputs.spec as Templated & { jobTemplate?: { spec: Templated } };
      const { labels } = (spec.jobTemplate?.spec ?? spec).template.metadata;
      return FENCED.includes(namespace) ? [[name, pod(namespace, labels)] as const] : [];
    },
  );
  const byClawManager = { app: "clawreef", "managed-by": "clawreef" };
  const instance = (user: string, labels: Labels = { ...byClawManager, "instance-id": user, "user-id": user }) =>
    pod(`clawmanager-user-${user}`, labels, { ...byClawManager, "user-id": user });
  return {
    ...Object.fromEntries(ours),
    "upgraded OpenClaw runtime": pod("clawmanager-system", {
      app: "openclaw-runtime-u3",
      "clawmanager.io/runtime-type": "openclaw",
      "clawmanager.io/pool-role": "upgrade-target",
    }),
    "Pro instance": instance("7"),
    "its teammate": instance("7"),
    "other user's Pro instance": instance("8"),
    "user's pod labelled as the app": instance("9", { app: "clawmanager-app" }),
    "user's pod labelled as Traefik": instance("9", { app: "traefik" }),
    "foreign pod labelled as an instance": pod("default", byClawManager),
    "model server": pod("models", { app: "vllm" }, {}),
    "unknown pod beside the app": pod("clawmanager-system", { app: "unknown" }),
    "ACME solver": pod("clawfleet-edge", { "acme.cert-manager.io/http01-solver": "true" }),
    DNS: pod("kube-system", { "k8s-app": "kube-dns" }),
    "metrics-server": pod("kube-system", { "k8s-app": "metrics-server" }),
    "Longhorn API": pod("longhorn-system", {
      app: "longhorn-manager",
      "longhorn.io/admission-webhook": "longhorn-admission-webhook",
      "longhorn.io/recovery-backend": "longhorn-recovery-backend",
    }),
    "Longhorn UI": pod("longhorn-system", { app: "longhorn-ui" }),
    "Longhorn NFS": pod("longhorn-system", { "longhorn.io/component": "share-manager" }),
    node: { ip: addressAt(network.nodesSubnet, 2) },
    "node by its tunnel": { ip: addressAt(network.podCidr, 3 * 256) },
    "node by its bridge": { ip: addressAt(network.podCidr, 3 * 256 + 1) },
    "web balancer": { ip: network.webAddress },
    "API balancer": { ip: network.apiAddress },
    directory: { ip: addressAt(network.cidr, 2 * 256 + 5) },
    "metadata service": { ip: "169.254.169.254" },
    internet: { ip: "203.0.113.9" },
  };
}
