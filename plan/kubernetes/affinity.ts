/** Affinity rules. Most put a pod on, or keep it off, the node of another pod, which is named by its `app` label. */
import { LABELS } from "../names/labels";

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

export const OFF_AUTOSCALED_NODES = {
  nodeAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: {
      nodeSelectorTerms: [{ matchExpressions: [{ key: LABELS.group, operator: "DoesNotExist" }] }],
    },
  },
};
