// Traefik writes the `ingressEndpoint` of its config into the status of each Ingress that it serves, and Pulumi waits for
// that. See `updateIngressStatus` and `shouldProcessIngress` in pkg/provider/kubernetes/ingress of Traefik 3.7.9.
import { parse } from "yaml";
import { each, type Controller } from "./kube/controllers";
import { ConfigMap, Deployment, Ingress } from "./kube/kinds";
import type { ClusterContext } from "./model/context";

interface Provider {
  namespaces?: string[];
  ingressClass?: string;
  ingressEndpoint?: { ip?: string; hostname?: string };
}

/** Stands for every ready Deployment that mounts a `traefik.yaml` with that provider. */
export function ingressStatus({ kube }: ClusterContext): Controller {
  function running() {
    return kube.list(Deployment).flatMap(({ metadata: { namespace }, spec, status }) => {
      const { volumes = [], serviceAccountName = "default" } = spec?.template.spec ?? {};
      return (status?.readyReplicas ? volumes : []).flatMap(({ configMap }) => {
        const text = kube.get(ConfigMap, configMap?.name ?? "", namespace)?.data?.["traefik.yaml"] ?? "";
        const provider = (parse(text) as { providers?: { kubernetesIngress?: Provider } } | null)?.providers
          ?.kubernetesIngress;
        return provider
          ? [{ ...provider, user: `system:serviceaccount:${namespace ?? ""}:${serviceAccountName}` }]
          : [];
      });
    });
  }

  return () =>
    each(
      kube.list(Ingress).filter(({ status }) => !status?.loadBalancer?.ingress?.length),
      async (ingress) => {
        const { namespace = "", annotations } = ingress.metadata;
        const className = ingress.spec?.ingressClassName ?? annotations?.["kubernetes.io/ingress.class"];
        const traefik = running().find(
          ({ namespaces = [namespace], ingressClass }) => ingressClass === className && namespaces.includes(namespace),
        );
        const write = {
          namespace,
          verb: "update",
          group: "networking.k8s.io",
          resource: "ingresses",
          subresource: "status",
        };
        if (!traefik?.ingressEndpoint || !(await kube.allows(traefik.user, write))) return;
        await kube.setStatus(Ingress, ingress, { loadBalancer: { ingress: [traefik.ingressEndpoint] } });
      },
    );
}
