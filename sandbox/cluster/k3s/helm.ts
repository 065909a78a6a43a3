import { z } from "zod";
import { each, type Controller } from "../kube/controllers";
import { looseCrd } from "../kube/crd";
import { Crd, Deployment, kind, Namespace, type Stored } from "../kube/kinds";
import type { Kube } from "../kube/kube";
import { workload } from "../kube/objects";
import type { ClusterContext } from "../model/context";
import { parseYaml } from "../model/user-data";
import { certManagerKinds } from "./cert-manager";

interface Chart {
  spec?: {
    chart?: string;
    version?: string;
    targetNamespace?: string;
    createNamespace?: boolean;
    valuesContent?: string;
    values?: object;
    set?: Record<string, unknown>;
  };
}

export const HelmChart = kind<Chart>("helm.cattle.io/v1", "HelmChart", "namespaced");

const placement = z.object({
  tolerations: z.array(z.looseObject({})).optional(),
  nodeSelector: z.record(z.string(), z.string()).optional(),
});

const valuesSchema = placement.extend({
  global: z.object({ priorityClassName: z.string().optional() }).optional(),
  installCRDs: z.boolean().optional(),
  crds: z.object({ enabled: z.boolean().optional() }).optional(),
  webhook: placement.optional(),
  cainjector: placement.optional(),
});

export async function installCertManager(
  kube: Kube,
  { metadata, spec = {} }: Chart & { metadata: { name: string; namespace?: string } },
): Promise<void> {
  const namespace = spec.targetNamespace ?? metadata.namespace ?? "";
  if (spec.createNamespace) await kube.ensure(Namespace, { metadata: { name: namespace } });
  if (!kube.get(Namespace, namespace)) return;

  const read = (text: string) => parseYaml(valuesSchema, text, `the values of HelmChart ${metadata.name}`);
  const values = { ...read(JSON.stringify(spec.values ?? {})), ...read(spec.valuesContent ?? "") };
  const switches = [values.installCRDs, values.crds?.enabled, spec.set?.installCRDs, spec.set?.["crds.enabled"]];
  if (switches.map(String).includes("true")) await each(certManagerKinds, (own) => kube.ensure(Crd, looseCrd(own)));

  const components = { controller: values, webhook: values.webhook, cainjector: values.cainjector };
  await each(Object.entries(components), async ([component, { tolerations, nodeSelector } = {}]) => {
    const app = component === "controller" ? "cert-manager" : component;
    const name = component === "controller" ? app : `cert-manager-${component}`;
    const labels = {
      app,
      "app.kubernetes.io/name": app,
      "app.kubernetes.io/instance": metadata.name,
      "app.kubernetes.io/component": component,
    };
    const image = `quay.io/jetstack/cert-manager-${component}:${spec.version ?? "latest"}`;
    const pod = { ...values.global, tolerations, nodeSelector, containers: [{ name, image }] };
    const existing = kube.get(Deployment, name, namespace);
    if (existing) await kube.patch(Deployment, existing, { spec: { template: { spec: pod } } });
    else await kube.ensure(Deployment, workload({ name, namespace, labels, replicas: 1, pod }));
  });
}

/**
 * Installs or upgrades cert-manager when a HelmChart asks for it. A Job does that, some time after the edit, and the old
 * pods serve until then (k3s-io/klipper-helm, entry). Other charts are left alone.
 */
export function helmController(context: ClusterContext): Controller {
  const { kube } = context;
  const isDue = ({ metadata: { uid, generation = 1 } }: Stored) =>
    context.elapsed(`chart ${uid} ${generation}`, generation > 1 ? (context.delays.chartUpgrade ?? 0) : 1500);

  return async () => {
    if (context.elapsed("helm-controller", 1000)) await kube.ensure(Crd, looseCrd(HelmChart));
    const charts = kube.list(HelmChart).filter(({ spec }) => /(^|\/)cert-manager$/.test(spec?.chart ?? ""));
    await each(charts.filter(isDue), (chart) => installCertManager(kube, chart));
  };
}
