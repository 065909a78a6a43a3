/** What the API server refuses: an Ingress that would not be served, and the ways to the site's name that need none. */
import * as pulumi from "@pulumi/pulumi";
import { EDGE, INGRESS } from "../../plan/names/edge";
import { Step } from "../base/step";
import { enforce, matching, type PolicySpec } from "../kubernetes/admission";
import { checksum } from "../kubernetes/env";
import type { Scope } from "../kubernetes/scope";

const quoted = (text: pulumi.Input<string>) => pulumi.output(text).apply((one) => JSON.stringify(one));
const isListed = (namespaces: string[]) => `request.namespace in ${JSON.stringify(namespaces)}`;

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
        expression: isListed(namespaces),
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

/** With a node's address and the edge's node port, such a Service would get the site's traffic, and its challenges. */
function externalAddresses(namespaces: string[]): PolicySpec {
  return {
    matchConstraints: matching(["CREATE", "UPDATE"], [""], ["services"]),
    matchConditions: [{ name: "listed", expression: isListed(namespaces) }],
    validations: [
      {
        expression: "size(object.spec.?externalIPs.orValue([])) == 0",
        message: "externalIPs could draw the site's traffic into this namespace; remove them, and use an Ingress",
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
    "clawfleet-ingress-services": externalAddresses(namespaces),
    ...(domain && issuer && { "clawfleet-certificates": ordersOfOthers(domain, issuer) }),
  };
  const bindings = Object.entries(policies).map(([name, spec]) => enforce(scope, name, spec));
  const inputs = { revision: checksum([pulumi.jsonStringify(policies)]) };
  new Step("AdmissionSettled", scope.name("admission"), inputs, { parent: scope.parent, dependsOn: bindings });
}
