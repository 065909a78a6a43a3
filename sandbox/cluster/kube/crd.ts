import type { Kind } from "./kinds";

export function crdName({ apiVersion, plural }: Kind): string {
  return `${plural}.${apiVersion.replace(/\/.*/, "")}`;
}

/** The definition of a custom kind that accepts any content. */
export function looseCrd(custom: Kind) {
  const { apiVersion, kind, plural, namespaced } = custom;
  const [group, version] = apiVersion.split("/");
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: crdName(custom) },
    spec: {
      group,
      scope: namespaced ? "Namespaced" : "Cluster",
      names: { kind, plural, singular: kind.toLowerCase() },
      versions: [
        {
          name: version,
          served: true,
          storage: true,
          subresources: { status: {} },
          schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
        },
      ],
    },
  };
}
