import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { EDGE, INGRESS, SOLVER, TLS_SECRETS } from "../../plan/names/edge";
import { installCertManager } from "../add-ons/cert-manager/chart";
import { pods } from "../kubernetes/network-policy";
import type { Scope } from "../kubernetes/scope";
import type { EdgeInFull, EdgeTls } from "./args";

const ISSUER = "lets-encrypt";

/** The staging issuer has another name, so that a switch has the certificate issued again. */
export const issuerOf = ({ staging }: EdgeTls): string => (staging ? `${ISSUER}-staging` : ISSUER);

const FOR_THE_SITE = { http01: { ingress: { ingressClassName: "clawfleet-unused", serviceType: "ClusterIP" } } };

/** A challenge arrives at an entry point of its own, where no other Ingress is, since it passes by the allow-list. */
const FOR_INGRESSES = {
  http01: {
    ingress: {
      ingressClassName: INGRESS.className,
      serviceType: "ClusterIP",
      ingressTemplate: { metadata: { annotations: { "traefik.ingress.kubernetes.io/router.entrypoints": "acme" } } },
    },
  },
};

/** cert-manager's Ingress is of no use to a Traefik that reads only files, so a standing Service finds its solver. */
function routeChallenges(scope: Scope): void {
  const ports = [{ port: SOLVER.port, protocol: "TCP" }];
  new k8s.core.v1.Service(
    scope.name(SOLVER.service),
    {
      // It has endpoints only during a challenge.
      metadata: scope.metadata(SOLVER.service, { annotations: { "pulumi.com/skipAwait": "true" } }),
      spec: { selector: SOLVER.labels, ports },
    },
    scope.options(),
  );
  new k8s.networking.v1.NetworkPolicy(
    scope.name(SOLVER.service),
    {
      metadata: scope.metadata(SOLVER.service),
      spec: {
        podSelector: { matchLabels: SOLVER.labels },
        policyTypes: ["Ingress"],
        ingress: [{ from: [pods(EDGE.app)], ports }],
      },
    },
    scope.options(),
  );
}

/** Nothing waits for the certificate: the domain may point here only after `up` has told the address. */
export function requestCertificate(
  scope: Scope,
  args: EdgeInFull,
  domain: pulumi.Input<string>,
  edge: pulumi.Resource,
): void {
  const { certManagerVersion: version, kubeconfig, timeoutSeconds: seconds } = args;
  const { email, staging } = args.tls;
  const apiVersion = "cert-manager.io/v1";
  const name = issuerOf(args.tls);
  routeChallenges(scope);
  const acme = {
    server: `https://acme${staging ? "-staging" : ""}-v02.api.letsencrypt.org/directory`,
    email,
    privateKeySecretRef: { name: `${name}-account` },
    solvers: args.ingress?.namespaces.length
      ? [{ selector: { dnsNames: [domain] }, ...FOR_THE_SITE }, FOR_INGRESSES]
      : [FOR_THE_SITE],
  };
  const issuer = new k8s.apiextensions.CustomResource(
    scope.name(ISSUER),
    { apiVersion, kind: "ClusterIssuer", metadata: { name }, spec: { acme } },
    scope.options({ dependsOn: version ? [installCertManager(scope, { version, kubeconfig, seconds })] : [] }),
  );
  const spec = { secretName: TLS_SECRETS.letsEncrypt, dnsNames: [domain], issuerRef: { kind: "ClusterIssuer", name } };
  new k8s.apiextensions.CustomResource(
    scope.name(ISSUER),
    { apiVersion, kind: "Certificate", metadata: scope.metadata(ISSUER), spec },
    scope.options({ dependsOn: [issuer, edge] }),
  );
}
