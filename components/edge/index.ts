import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { stringify } from "yaml";
import { asUser, NOBODY, UNPRIVILEGED } from "../../plan/kubernetes/security";
import { LOGINS_PER_MINUTE } from "../../config/schema/access";
import { EDGE, SOLVER, TLS_SECRETS } from "../../plan/names/edge";
import { PORTS } from "../../plan/names/labels";
import { onCluster } from "../base/cluster";
import { allow, denyAll, pods, type Flow } from "../kubernetes/network-policy";
import { Scope } from "../kubernetes/scope";
import { deployment, probes, service, type Workload } from "../kubernetes/workload";
import { HOURS_PER_YEAR, issue, type KeyPair } from "../trust/certificates";
import { withDefaults, type EdgeArgs, type EdgeInFull } from "./args";
import { INGRESS_ADDRESSES, serveIngresses, TO_INGRESS } from "./ingress";
import { issuerOf, requestCertificate } from "./lets-encrypt";
import { FILES, routesConfig, staticConfig, type EdgeSettings } from "./traefik-config";

export type { EdgeArgs };

type AllowLists = "webCidrs" | "trustedProxies";
type Settings = Omit<EdgeSettings, AllowLists | "domain"> &
  Record<AllowLists, pulumi.Input<string[]>> &
  Pick<EdgeInFull, "domain">;

const POD_PORTS = { http: 8000, https: 8443, health: 8081 };
const ENTRIES = ["http", "https", "health"] as const;
/** With no address and no domain, the way in is `kubectl port-forward`. */
const FORWARDED = "localhost";

/**
 * Traefik and the site's certificate: the only way from the web balancer to the app.
 *
 * @example
 * const edge = new Edge("edge", { cluster, frontend: app.frontend, authority: app.authority });
 * export const { url } = edge;
 */
export class Edge extends pulumi.ComponentResource {
  readonly url: pulumi.Output<string>;
  /** With these, an Ingress gets its certificate from Let's Encrypt. There are none unless the site's own comes from there. */
  readonly ingressAnnotations: Record<string, string>;

  constructor(name: string, given: EdgeArgs, opts: pulumi.ComponentResourceOptions = {}) {
    const options = "cluster" in given ? onCluster(given.cluster, opts) : opts;
    super("clawfleet:index:Edge", name, {}, options);
    const args = withDefaults(given);
    const scope = new Scope(this, name, EDGE.namespace, options);
    const { domain, frontend } = args;
    const acmeDomain = args.tls.certificate ? undefined : domain;
    const ingress = args.ingress?.namespaces.length ? args.ingress : undefined;
    const settings: Settings = {
      listen: { http: `:${POD_PORTS.http}`, https: `:${POD_PORTS.https}`, health: `:${POD_PORTS.health}` },
      metrics: args.metricsReaders?.length ? `:${EDGE.metricsPort}` : undefined,
      directory: "/etc/edge/routes",
      proxyFrom: args.proxyFrom,
      webCidrs: args.webCidrs,
      trustedProxies: args.trustedProxies ?? [],
      openRegistration: args.openRegistration,
      loginsPerMinute: args.loginsPerMinute ?? LOGINS_PER_MINUTE,
      app: { url: `https://${frontend.host}`, serverName: frontend.host },
      solverUrl: acmeDomain ? `http://${scope.host(SOLVER.service)}:${SOLVER.port}` : undefined,
      ...(ingress && { domain, ingress: INGRESS_ADDRESSES }),
    };

    const traefik = createTraefik(scope, args, settings, [
      ...networkPolicies(scope, args, ingress ? [TO_INGRESS] : []),
      storeCertificate(scope, args),
    ]);
    const entrance = expose(scope, args, traefik);
    if (acmeDomain) requestCertificate(scope, args, acmeDomain, entrance);
    const issuer = acmeDomain ? issuerOf(args.tls) : undefined;
    if (ingress) serveIngresses(scope, args, ingress, issuer);

    this.ingressAnnotations = issuer ? { "cert-manager.io/cluster-issuer": issuer } : {};
    this.url = pulumi.interpolate`https://${domain ?? hostOf(args.addresses)}`;
    this.registerOutputs({ url: this.url });
  }
}

function hostOf({ ipv4, ipv6 }: EdgeInFull["addresses"]): pulumi.Input<string> {
  return ipv4 ?? (ipv6 ? pulumi.interpolate`[${ipv6}]` : `${FORWARDED}:${POD_PORTS.https}`);
}

function expose(scope: Scope, { service: own }: EdgeInFull, traefik: Workload): pulumi.Resource {
  const { type, annotations } = own ?? { type: "NodePort" };
  const ports = own
    ? Object.entries({ http: 80, https: 443 }).map(([name, port]) => ({ name, port, targetPort: name }))
    : ENTRIES.map((name) => ({ name, port: POD_PORTS[name], targetPort: name, nodePort: PORTS[name] }));
  // Keeps the sender's address, by which a PROXY header is trusted and an allow-list holds.
  const externalTrafficPolicy = type === "ClusterIP" ? undefined : "Local";
  return service(scope, EDGE.app, traefik, { type, externalTrafficPolicy, ports }, annotations);
}

function networkPolicies(scope: Scope, args: EdgeInFull, further: Flow[]): pulumi.Resource[] {
  const { proxyFrom, frontend, metricsReaders = [] } = args;
  const senders = proxyFrom.length > 0 ? proxyFrom : ["0.0.0.0/0", "::/0"];
  const incoming = [
    { peers: senders.map((cidr) => ({ ipBlock: { cidr } })), ports: Object.values(POD_PORTS) },
    ...metricsReaders.map(({ app, namespace }) => ({ peers: [pods(app, namespace)], ports: [EDGE.metricsPort] })),
  ];
  const outgoing = [
    { peers: [pods(frontend.app, frontend.namespace)], ports: [frontend.podPort] },
    { peers: [{ podSelector: { matchLabels: SOLVER.labels } }], ports: [SOLVER.port] },
    ...further,
  ];
  return [denyAll(scope), allow(scope, EDGE.app, incoming, outgoing)];
}

function certificate(scope: Scope, { tls, authority, domain, addresses }: EdgeInFull): KeyPair {
  if (tls.certificate && tls.privateKey)
    return { cert: pulumi.output(tls.certificate), key: pulumi.secret(tls.privateKey) };
  const ips = [addresses.ipv4, addresses.ipv6].filter((address) => address !== undefined);
  const dnsName = domain ?? (ips.length > 0 ? undefined : FORWARDED);
  const leaf = {
    subject: { commonName: "ClawManager" },
    dnsNames: dnsName ? [dnsName] : undefined,
    ipAddresses: ips.length > 0 ? ips : undefined,
    // Apple's systems refuse more than 825 days, even from a CA that the user trusts.
    hours: 2 * HOURS_PER_YEAR,
    renewWithinHours: HOURS_PER_YEAR,
  };
  return issue(scope.name(TLS_SECRETS.own), authority, { ...leaf, use: "server_auth" }, scope.parent);
}

function storeCertificate(scope: Scope, args: EdgeInFull): pulumi.Resource {
  const { cert, key } = certificate(scope, args);
  const stringData = { [FILES.cert]: cert, [FILES.key]: key, [FILES.ca]: args.authority.cert };
  const secret = { metadata: scope.metadata(TLS_SECRETS.own), type: "kubernetes.io/tls", stringData };
  return new k8s.core.v1.Secret(scope.name(TLS_SECRETS.own), secret, scope.options());
}

function createTraefik(scope: Scope, args: EdgeInFull, settings: Settings, dependsOn: pulumi.Resource[]): Workload {
  const name = EDGE.app;
  const resolved = pulumi
    .all([settings.webCidrs, settings.trustedProxies, settings.domain])
    .apply(([webCidrs, trustedProxies, domain]) => ({ ...settings, webCidrs, trustedProxies, domain }));
  const data = {
    "traefik.yaml": resolved.apply((one) => stringify(staticConfig(one))),
    [FILES.routes]: resolved.apply((one) => stringify(routesConfig(one), { lineWidth: 0 })),
  };
  const files = new k8s.core.v1.ConfigMap(scope.name(name), { metadata: scope.metadata(name), data }, scope.options());
  const only = (key: string, path = key) => ({ name, items: [{ key, path }] });
  const acmeItems = [
    { key: "tls.crt", path: FILES.acmeCert },
    { key: "tls.key", path: FILES.acmeKey },
  ];
  const sources = [
    // The kubelet keeps the files in a hidden directory and links to them. Traefik searches that directory and follows
    // a link to a file, but not one to a directory, so this way it finds the routes once.
    { configMap: only(FILES.routes, `config/${FILES.routes}`) },
    { secret: { name: TLS_SECRETS.own } },
    ...(settings.solverUrl ? [{ secret: { name: TLS_SECRETS.letsEncrypt, optional: true, items: acmeItems } }] : []),
  ];
  return deployment(scope, {
    name,
    size: args.size,
    scaling: "spread",
    container: {
      name,
      image: args.image,
      args: ["--configFile=/etc/edge/static/traefik.yaml"],
      ports: [
        ...ENTRIES.map((entry) => ({ name: entry, containerPort: POD_PORTS[entry] })),
        ...(settings.metrics ? [{ name: "metrics", containerPort: EDGE.metricsPort }] : []),
      ],
      volumeMounts: [
        { name: "static", mountPath: "/etc/edge/static", readOnly: true },
        { name: "routes", mountPath: settings.directory, readOnly: true },
      ],
      securityContext: { ...UNPRIVILEGED, readOnlyRootFilesystem: true },
      ...probes({ httpGet: { path: "/ping", port: "health" } }),
    },
    spec: {
      securityContext: asUser(NOBODY),
      terminationGracePeriodSeconds: 45,
      volumes: [
        { name: "static", configMap: only("traefik.yaml") },
        { name: "routes", projected: { sources } },
      ],
    },
    // Traefik would pick up new routes by itself, but a minute after `up` had called an allow-list done.
    restartOn: Object.values(data),
    dependsOn: [files, ...dependsOn],
  });
}
