import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { stringify } from "yaml";
import { Step } from "../../base/step";
import type { Scope } from "../../kubernetes/scope";

export const NAMESPACE = "cert-manager";

export interface CertManagerArgs {
  version: string;
  kubeconfig: pulumi.Input<string>;
  /** How long to wait for cert-manager to start. */
  seconds: number;
}

/**
 * Has k3s install the chart.
 * @returns what an issuer must depend on
 */
export function installCertManager(scope: Scope, { version, kubeconfig, seconds }: CertManagerArgs): pulumi.Resource {
  const priority = scope.priority();
  const chart = new k8s.apiextensions.CustomResource(
    scope.name("cert-manager"),
    {
      apiVersion: "helm.cattle.io/v1",
      kind: "HelmChart",
      metadata: { name: "cert-manager", namespace: "kube-system" },
      spec: {
        repo: "https://charts.jetstack.io",
        chart: "cert-manager",
        version,
        targetNamespace: NAMESPACE,
        createNamespace: true,
        // The default policy would uninstall the chart when an upgrade fails.
        failurePolicy: "abort",
        valuesContent: stringify({ crds: { enabled: true }, global: { priorityClassName: priority.name } }),
      },
    },
    scope.options({ dependsOn: [priority.resource] }),
  );
  const inputs = { kubeconfig, namespace: NAMESPACE, version, seconds };
  return new Step("CertManagerReady", scope.name("cert-manager"), inputs, { parent: scope.parent, dependsOn: chart });
}
