import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import type { Scope } from "./scope";

export type PolicySpec = k8s.types.input.admissionregistration.v1.ValidatingAdmissionPolicySpec;

export const matching = (operations: string[], apiGroups: string[], resources: string[]) => ({
  resourceRules: [{ operations, apiGroups, apiVersions: ["*"], resources }],
});

/** Declares an admission policy, and returns the binding that puts it in force. */
export function enforce(scope: Scope, name: string, spec: PolicySpec, after: pulumi.Resource[] = []): pulumi.Resource {
  const { ValidatingAdmissionPolicy, ValidatingAdmissionPolicyBinding } = k8s.admissionregistration.v1;
  const metadata = { name };
  const policy = new ValidatingAdmissionPolicy(
    scope.name(name),
    { metadata, spec: { failurePolicy: "Fail", ...spec } },
    scope.options(),
  );
  return new ValidatingAdmissionPolicyBinding(
    scope.name(name),
    { metadata, spec: { policyName: name, validationActions: ["Deny"] } },
    scope.options({ dependsOn: [policy, ...after] }),
  );
}
