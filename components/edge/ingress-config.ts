/** The two config files of the Traefik that serves the user's own Ingress objects, as plain data. */
import { INGRESS } from "../../plan/names/edge";
import { answering, COMMON, SECURE, SHUTDOWN, TLS_OPTIONS } from "./traefik-config";

export interface IngressSettings {
  namespaces: string[];
  /** The path of the routes file. */
  routes: string;
  trustedProxies: string[];
  domain?: string;
  /** What the status of each Ingress gives as its address. */
  address: { ip: string } | { hostname: string };
}

export function staticConfig({ namespaces, routes, trustedProxies, address }: IngressSettings): object {
  const { ports, className } = INGRESS;
  const transport = { lifeCycle: SHUTDOWN };
  return {
    ...COMMON,
    entryPoints: {
      websecure: {
        address: `:${ports.websecure}`,
        asDefault: true,
        // The edge's pods have no fixed addresses. The network policy lets no one else connect.
        proxyProtocol: { insecure: true },
        forwardedHeaders: trustedProxies.length > 0 ? { trustedIPs: trustedProxies } : undefined,
        http: { ...SECURE.http, tls: {} },
        transport: SECURE.transport,
      },
      acme: { address: `:${ports.acme}`, transport },
      health: { address: `:${ports.health}`, transport },
    },
    ping: { entryPoint: "health" },
    providers: {
      // Between routers of the same priority, ours wins.
      precedence: ["file", "kubernetes"],
      file: { filename: routes, watch: false },
      kubernetesIngress: {
        namespaces,
        ingressClass: className,
        ingressEndpoint: address,
        // A workload with no ready pod then answers 503, where its requests would fall to another rule.
        allowEmptyServices: true,
        strictPrefixMatching: true,
      },
    },
  };
}

/** Traefik refuses a router above this, whatever an annotation says. */
const HIGHEST_PRIORITY = 2n ** 63n - 1n - 1000n;

export function routesConfig({ domain }: IngressSettings): object {
  // A browser reuses a connection for every name that its certificate covers, and would bring the site's cookies here.
  const site = domain && {
    routers: {
      site: {
        priority: HIGHEST_PRIORITY,
        rule: `Host(\`${domain}\`)`,
        service: "noop@internal",
        middlewares: ["misdirected"],
      },
    },
    middlewares: { misdirected: answering(421) },
  };
  return { ...(site && { http: site }), tls: { options: TLS_OPTIONS } };
}
