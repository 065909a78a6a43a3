/**
 * Serves the user's own Ingress objects with a second Traefik. In the site's own Traefik, any TLS Secret that named the
 * site would replace its certificate, and no admission policy can read a certificate. This one has neither the site's
 * key nor a way to the app, and the edge passes it only connections for other names.
 */
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { stringify } from "yaml";
import { asUser, NOBODY, UNPRIVILEGED } from "../../plan/kubernetes/security";
import { EDGE, INGRESS } from "../../plan/names/edge";
import type { IngressPlan } from "../../plan/services";
import { allow, denyAll, inNamespace, pods, type Flow } from "../kubernetes/network-policy";
import { rule, serviceAccount } from "../kubernetes/rbac";
import type { Scope } from "../kubernetes/scope";
import { deployment, probes, service } from "../kubernetes/workload";
import type { EdgeInFull } from "./args";
import { createAdmission } from "./ingress-admission";
import { routesConfig, staticConfig, type IngressSettings } from "./ingress-config";

const DIRECTORY = "/etc/ingress";
const FROM_EDGE = ["websecure", "acme"] as const;

const HOST = `${INGRESS.app}.${INGRESS.namespace}.svc.cluster.local`;

/** Where the edge finds this Traefik. */
export const INGRESS_ADDRESSES = {
  tls: `${HOST}:${INGRESS.ports.websecure}`,
  challenges: `http://${HOST}:${INGRESS.ports.acme}`,
};

/** What the edge's network policy must let out for that. */
export const TO_INGRESS: Flow = {
  peers: [pods(INGRESS.app, INGRESS.namespace)],
  ports: FROM_EDGE.map((entry) => INGRESS.ports[entry]),
};

/** Traefik will not look up an IngressClass unless it may list the nodes too. */
const EVERYWHERE = [rule("networking.k8s.io", "ingressclasses", "list watch"), rule("", "nodes", "list watch")];
const IN_LISTED = [
  rule("", "services secrets", "list watch"),
  rule("discovery.k8s.io", "endpointslices", "list watch"),
  rule("networking.k8s.io", "ingresses", "list watch"),
  rule("networking.k8s.io", "ingresses/status", "update"),
];

/**
 * Traefik serves nothing until it may read every listed namespace, and Pulumi waits for an Ingress to be served. So a
 * namespace cannot be left for the user's own resources to make.
 */
function openNamespaces(scope: Scope, namespaces: string[]): pulumi.Resource[] {
  const name = "clawfleet-ingress-reader";
  const role = new k8s.rbac.v1.ClusterRole(
    scope.name("reader"),
    { metadata: { name }, rules: IN_LISTED },
    scope.options(),
  );
  const binding = {
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name },
    subjects: [{ kind: "ServiceAccount", name: INGRESS.app, namespace: scope.namespace }],
  };
  return namespaces.map((namespace) => {
    const logicalName = scope.name(`for-${namespace}`);
    // What is in it is the user's, so to take it off the list deletes nothing.
    const kept = scope.options({ retainOnDelete: true });
    const made = new k8s.core.v1.Namespace(logicalName, { metadata: { name: namespace } }, kept);
    const options = scope.options({ dependsOn: [made, role] });
    return new k8s.rbac.v1.RoleBinding(logicalName, { metadata: { name, namespace }, ...binding }, options);
  });
}

/** Endpoints that someone writes by hand can name any address, so this is what keeps an Ingress to the listed namespaces. */
function fence(scope: Scope, { namespaces, apiServers }: IngressPlan): pulumi.Resource[] {
  const incoming = [{ ...TO_INGRESS, peers: [pods(EDGE.app, EDGE.namespace)] }];
  const outgoing = [
    { peers: apiServers.cidrs.map((cidr) => ({ ipBlock: { cidr } })), ports: apiServers.ports },
    { peers: namespaces.map(inNamespace) },
  ];
  return [denyAll(scope), allow(scope, INGRESS.app, incoming, outgoing)];
}

function createFiles(scope: Scope, args: EdgeInFull, namespaces: string[]) {
  const { domain, trustedProxies = [], addresses } = args;
  const settings = pulumi
    .output({ domain, trustedProxies, ip: addresses.ipv4 ?? addresses.ipv6 })
    .apply(({ ip, ...given }): IngressSettings => {
      const address = ip ? { ip } : { hostname: given.domain ?? "localhost" };
      return { ...given, namespaces, address, routes: `${DIRECTORY}/routes.yaml` };
    });
  const data = {
    "traefik.yaml": settings.apply((one) => stringify(staticConfig(one), { aliasDuplicateObjects: false })),
    "routes.yaml": settings.apply((one) => stringify(routesConfig(one))),
  };
  const metadata = scope.metadata(INGRESS.app);
  return { data, resource: new k8s.core.v1.ConfigMap(scope.name("config"), { metadata, data }, scope.options()) };
}

/** @param issuer the ClusterIssuer for Let's Encrypt, if the site has one */
export function serveIngresses(edge: Scope, args: EdgeInFull, plan: IngressPlan, issuer: string | undefined): void {
  const { app: name, className, ports } = INGRESS;
  const scope = edge.beside(name, INGRESS.namespace);
  const files = createFiles(scope, args, plan.namespaces);
  const ingressClass = new k8s.networking.v1.IngressClass(
    scope.name("class"),
    // It is not the default class, which would take the Ingress objects of a controller that the cluster has.
    { metadata: { name: className }, spec: { controller: "traefik.io/ingress-controller" } },
    scope.options(),
  );
  const traefik = deployment(scope, {
    name,
    size: args.size,
    scaling: "spread",
    container: {
      name: "traefik",
      image: args.image,
      args: [`--configFile=${DIRECTORY}/traefik.yaml`],
      ports: Object.entries(ports).map(([entry, containerPort]) => ({ name: entry, containerPort })),
      volumeMounts: [{ name: "config", mountPath: DIRECTORY, readOnly: true }],
      securityContext: { ...UNPRIVILEGED, readOnlyRootFilesystem: true },
      // /ping answers before the Ingress objects have been read, and nothing tells when they have.
      ...probes({ httpGet: { path: "/ping", port: "health" }, initialDelaySeconds: 5 }),
    },
    spec: {
      serviceAccountName: name,
      securityContext: asUser(NOBODY),
      terminationGracePeriodSeconds: 45,
      volumes: [{ name: "config", configMap: { name } }],
    },
    restartOn: Object.values(files.data),
    dependsOn: [
      files.resource,
      ingressClass,
      ...fence(scope, plan),
      ...serviceAccount(scope, name, { everywhere: EVERYWHERE }),
      ...openNamespaces(scope, plan.namespaces),
    ],
  });
  service(scope, name, traefik, { ports: FROM_EDGE.map((entry) => ({ name: entry, port: ports[entry] })) });
  createAdmission(scope, plan.namespaces, { domain: args.domain, issuer });
}
