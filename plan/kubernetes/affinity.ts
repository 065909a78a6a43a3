/** Affinity rules that put a pod on, or keep it off, the node of another pod, which is named by its `app` label. */

const sameNodeAs = (app: string) => ({
  topologyKey: "kubernetes.io/hostname",
  labelSelector: { matchLabels: { app } },
});
const required = (app: string) => ({ requiredDuringSchedulingIgnoredDuringExecution: [sameNodeAs(app)] });

export const onNodeOf = (app: string) => ({ podAffinity: required(app) });

export const notOnNodeOf = (app: string) => ({ podAntiAffinity: required(app) });

export const preferNodeOf = (app: string) => ({
  podAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, podAffinityTerm: sameNodeAs(app) }] },
});
