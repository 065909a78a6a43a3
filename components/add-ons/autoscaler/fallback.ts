/** What makes a pool's second server type a fallback, and not a second pool. */
import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import type { FleetPlan } from "../../../plan/fleet";
import { LABELS } from "../../../plan/names/labels";
import type { Scope } from "../../kubernetes/scope";
import { priorities, sharedLimits } from "./settings";

export const QUOTAS = { group: "autoscaling.x-k8s.io", version: "v1alpha1", plural: "capacityquotas" };
const KIND = "CapacityQuota";

/** The autoscaler does not install the definition of its own kind. It checks each object itself, so ours checks none. */
function defineQuotas(scope: Scope): pulumi.Resource {
  const { group, version, plural } = QUOTAS;
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  return new k8s.apiextensions.v1.CustomResourceDefinition(
    scope.name(plural),
    {
      metadata: { name: `${plural}.${group}` },
      spec: {
        group,
        scope: "Cluster",
        names: { kind: KIND, plural },
        versions: [{ name: version, served: true, storage: true, schema, subresources: { status: {} } }],
      },
    },
    scope.options(),
  );
}

/** Without the quotas, a pool whose first type has reached its maximum would go on growing in the second. */
export function createFallback(scope: Scope, fleet: FleetPlan): pulumi.Resource[] {
  const ranks = new k8s.core.v1.ConfigMap(
    scope.name("priorities"),
    { metadata: scope.metadata("cluster-autoscaler-priority-expander"), data: { priorities: priorities(fleet) } },
    scope.options(),
  );
  const definition = defineQuotas(scope);
  const quotas = sharedLimits(fleet).map(
    ({ name, groups, max }) =>
      new k8s.apiextensions.CustomResource(
        scope.name(`quota-${name}`),
        {
          apiVersion: `${QUOTAS.group}/${QUOTAS.version}`,
          kind: KIND,
          metadata: { name: `clawfleet-${name}` },
          spec: {
            selector: { matchExpressions: [{ key: LABELS.group, operator: "In", values: groups }] },
            limits: { resources: { nodes: max } },
          },
        },
        scope.options({ dependsOn: [definition] }),
      ),
  );
  return [ranks, ...quotas];
}
