/** What the API server refuses, so that the author of an Ingress learns at once that it would not be served. */
import * as pulumi from "@pulumi/pulumi";
import { EDGE, INGRESS } from "../../plan/names/edge";
import { Step } from "../base/step";
import { enforce, matching, type PolicySpec } from "../kubernetes/admission";
import { checksum } from "../kubernetes/env";
import type { Scope } from "../kubernetes/scope";

const quoted = (text: pulumi.Input<string>) => pulumi.output(text).apply((one) => JSON.stringify(one));

function servedIngresses(namespaces: string[], domain: pulumi.Input<string> | undefined): PolicySpec {
  const leavesTheSiteAlone = domain && {
    expression: pulumi.interpolate`object.spec.?rules.orValue([]).all(r, r.?host.orValue('') != ${quoted(domain)}) &&
      object.spec.?tls.orValue([]).all(t, !(${quoted(domain)} in t.?hosts.orValue([])))`,
    message: pulumi.interpolate`${domain} is ClawManager's name; give this Ingress another host`,
    reason: "Forbidden",
  };
  return {
    matchConstraints: matching(["CREATE", "UPDATE"], ["networking.k8s.io"], ["ingresses"]),
    matchConditions: [
      {
        name: "ours",
        // Traefik reads the old annotation where the field is missing.
        expression: `object.spec.?ingressClassName.orValue(
          object.metadata.?annotations[?'kubernetes.io/ingress.class'].orValue('')) == '${INGRESS.className}'`,
      },
      // One that is left over in a namespace that is no longer listed must be able to lose its finalizers.
      { name: "staying", expression: "!has(object.metadata.deletionTimestamp)" },
    ],
    validations: [
      {
        expression: `request.namespace in ${JSON.stringify(namespaces)}`,
        message: `The class ${INGRESS.className} does not serve this namespace; add it to the stack's ingress.namespaces`,
        reason: "Forbidden",
      },
      ...(leavesTheSiteAlone ? [leavesTheSiteAlone] : []),
    ],
  };
}

/**
 * Let's Encrypt remembers that the issuer's account has proved the site's name, and would sign for it again with no
 * challenge. Every request to it is an Order first, whoever asks and however.
 */
function ordersOfOthers(domain: pulumi.Input<string>, issuer: string): PolicySpec {
  return {
    matchConstraints: matching(["CREATE"], ["acme.cert-manager.io"], ["orders"]),
    matchConditions: [
      {
        name: "others",
        expression: `request.namespace != '${EDGE.namespace}' && dyn(object).spec.issuerRef.name == '${issuer}' &&
          dyn(object).spec.issuerRef.?kind.orValue('') == 'ClusterIssuer'`,
      },
    ],
    validations: [
      {
        expression: pulumi.interpolate`dyn(object).spec.?commonName.orValue('').lowerAscii() != ${quoted(domain)} &&
          dyn(object).spec.?dnsNames.orValue([]).all(name, name.lowerAscii() != ${quoted(domain)})`,
        message: pulumi.interpolate`${domain} is ClawManager's name; only the edge may have a certificate for it`,
        reason: "Forbidden",
      },
    ],
  };
}

export function createAdmission(
  scope: Scope,
  namespaces: string[],
  { domain, issuer }: { domain?: pulumi.Input<string>; issuer?: string },
): void {
  const policies = {
    "clawfleet-ingresses": servedIngresses(namespaces, domain),
    ...(domain && issuer && { "clawfleet-certificates": ordersOfOthers(domain, issuer) }),
  };
  const bindings = Object.entries(policies).map(([name, spec]) => enforce(scope, name, spec));
  const inputs = { revision: checksum([pulumi.jsonStringify(policies)]) };
  new Step("AdmissionSettled", scope.name("admission"), inputs, { parent: scope.parent, dependsOn: bindings });
}
