/** Traefik's two config files, as plain data. */

export interface EdgeSettings {
  /** Where Traefik listens, as `host:port`. */
  listen: { http: string; https: string; health: string };
  /** Where it serves its metrics, if at all. That is not `listen.health`, which is a node port. */
  metrics?: string;
  /** Holds `routes.yaml` and the certificates. Traefik reloads on any change there, so renewals need no restart. */
  directory: string;
  /** The only senders whose PROXY header is believed. */
  proxyFrom: string[];
  webCidrs: string[];
  /** The only clients whose X-Forwarded headers are believed. Traefik removes everyone else's before it routes. */
  trustedProxies: string[];
  openRegistration: boolean;
  loginsPerMinute: number;
  app: { url: string; serverName: string };
  /** Where Let's Encrypt's challenges go, if it is used. */
  solverUrl?: string;
  /** The Traefik that serves every name but `domain`, if there is one: a `host:port`, and a URL for plain HTTP. */
  ingress?: { tls: string; challenges: string };
  domain?: string;
}

export const FILES = {
  routes: "routes.yaml",
  ca: "ca.crt",
  /** The user's own certificate, or the one from the stack's CA. */
  cert: "tls.crt",
  key: "tls.key",
  /** This file is absent until Let's Encrypt has issued the certificate. */
  acmeCert: "acme.crt",
  acmeKey: "acme.key",
};

/** What both Traefiks have in their static config. */
export const COMMON = {
  global: { checkNewVersion: false, sendAnonymousUsage: false },
  log: { level: "INFO", format: "json" },
  // Paths are not logged, since they hold share links and tokens.
  accessLog: { format: "json", fields: { names: { RequestPath: "drop" } } },
};

/** On shutdown, go on serving until the balancer has seen /ping fail. */
export const SHUTDOWN = { requestAcceptGraceTimeout: "10s", graceTimeOut: "30s" };

/** The settings of an entry point for HTTPS. */
export const SECURE = {
  // Otherwise a semicolon in a query becomes an ampersand, which splits the value that holds it.
  http: { encodeQuerySemicolons: true },
  // The limit covers a whole request: 500 MiB take four hours at 300 kbit/s. WebSockets have none.
  transport: { lifeCycle: SHUTDOWN, respondingTimeouts: { readTimeout: "4h", writeTimeout: "0s" } },
};

export const TLS_OPTIONS = { default: { minVersion: "VersionTLS12" } };

/**
 * A middleware that lets no one by. No client has this address, and a list is Traefik's only way to answer with an error.
 * @param rejectStatusCode by default 403
 */
export const answering = (rejectStatusCode?: number) => ({
  ipAllowList: { sourceRange: ["255.255.255.255/32"], rejectStatusCode },
});

export function staticConfig({ listen, metrics, directory, proxyFrom, trustedProxies }: EdgeSettings): object {
  const proxyProtocol = proxyFrom.length > 0 ? { trustedIPs: proxyFrom } : undefined;
  const lifeCycle = SHUTDOWN;
  const { global, ...logs } = COMMON;
  return {
    global,
    entryPoints: {
      http: { address: listen.http, proxyProtocol, transport: { lifeCycle } },
      https: {
        address: listen.https,
        proxyProtocol,
        forwardedHeaders: trustedProxies.length > 0 ? { trustedIPs: trustedProxies } : undefined,
        ...SECURE,
      },
      health: { address: listen.health, proxyProtocol, transport: { lifeCycle } },
      ...(metrics && { metrics: { address: metrics } }),
    },
    ...(metrics && { metrics: { prometheus: { entryPoint: "metrics" } } }),
    // /ping is routed by the routes file, so that a Traefik with no routes is not ready.
    ping: { manualRouting: true },
    providers: { file: { directory, watch: true } },
    ...logs,
  };
}

// Traefik decodes a path before it matches, except for %2F. The app decodes that too.
const SLASH = "(/|%2f)";

/** Any spelling of an API path, and whatever lies below it. */
function under(path: string): string {
  return `PathRegexp(\`(?i)^${`/api/v1/${path}`.replaceAll("/", `${SLASH}+`)}(${SLASH}|$)\`)`;
}

/**
 * Matches `.` and `..` in a path. Traefik resolves those between plain slashes, and any that remain could lead anywhere
 * in the app.
 */
const DOT_SEGMENT = `PathRegexp(\`(?i)${SLASH}[.][.]?(${SLASH}|$)\`)`;

/** @param depth which entry of X-Forwarded-For is the client, from its end; without one, whoever connects */
function loginRate({ loginsPerMinute }: EdgeSettings, depth?: number): object {
  // One IPv6 customer has a whole /64.
  const sourceCriterion = { ipStrategy: { depth, ipv6Subnet: 64 } };
  return { rateLimit: { average: loginsPerMinute, burst: loginsPerMinute, period: "1m", sourceCriterion } };
}

/** Matches every name but the site's. An address, `localhost` and no name at all stay with the site. */
function otherNames(matcher: "Host" | "HostSNI", domain: string | undefined): string {
  const isName = `${matcher}Regexp(\`^[^:]+[.][a-z][^.:]*[.]?$\`)`;
  return domain ? `${isName} && !${matcher}(\`${domain}\`)` : isName;
}

const CHALLENGE = "PathRegexp(`^/[.]well-known/acme-challenge/[A-Za-z0-9_-]+$`)";

/** Hands connections for other names on unopened. The allow-list holds here, where no Ingress has a say. */
function passThrough({ domain, webCidrs }: EdgeSettings, address: string): object {
  const isListed = webCidrs.length > 0;
  return {
    routers: {
      ingress: {
        entryPoints: ["https"],
        rule: otherNames("HostSNI", domain),
        tls: { passthrough: true },
        service: "ingress",
        ...(isListed && { middlewares: ["allowList"] }),
      },
    },
    ...(isListed && { middlewares: { allowList: { ipAllowList: { sourceRange: [...webCidrs] } } } }),
    services: { ingress: { loadBalancer: { servers: [{ address }], serversTransport: "ingress" } } },
    serversTransports: { ingress: { proxyProtocol: { version: 2 } } },
  };
}

export function routesConfig(settings: EdgeSettings): object {
  const { directory, webCidrs, openRegistration, app, solverUrl, ingress } = settings;
  const forOthers = otherNames("Host", settings.domain);
  const at = (file: string): string => `${directory}/${file}`;
  const allowed = webCidrs.length > 0 ? ["allowList"] : [];
  // The first two paths are for agents, which reach them inside the cluster.
  const closed = ["runtime-agent", "agent", ...(openRegistration ? [] : ["auth/register"])];
  const secure = (priority: number, rule: string, service: string, middlewares: string[]) => ({
    entryPoints: ["https"],
    tls: {},
    priority,
    rule,
    service,
    middlewares: [...allowed, ...middlewares],
  });
  const login = ["auth/login", "auth/register"].map(under).join(" || ");
  const isProxied = settings.trustedProxies.length > 0;
  const plain = { entryPoints: ["http"] };
  return {
    http: {
      routers: {
        closed: secure(30, [DOT_SEGMENT, ...closed.map(under)].join(" || "), "noop@internal", ["refuse"]),
        ...(isProxied && {
          proxiedLogin: secure(25, `(${login}) && HeaderRegexp(\`X-Forwarded-For\`, \`.\`)`, "app", [
            "proxiedLoginRate",
          ]),
        }),
        login: secure(20, login, "app", ["loginRate"]),
        app: secure(10, "PathPrefix(`/`)", "app", []),
        ping: { entryPoints: ["health"], rule: "Path(`/ping`)", service: "ping@internal" },
        redirect: {
          ...plain,
          priority: 10,
          rule: "PathPrefix(`/`)",
          service: "noop@internal",
          middlewares: [...allowed, "toHttps"],
        },
        // This route is open to all, since Let's Encrypt does not publish its addresses.
        ...(solverUrl && {
          acme: { ...plain, priority: 20, rule: "PathPrefix(`/.well-known/acme-challenge/`)", service: "acme" },
        }),
        ...(ingress && {
          ingressAcme: { ...plain, priority: 30, rule: `${forOthers} && ${CHALLENGE}`, service: "ingressAcme" },
          // A browser reuses a connection for every name that its certificate covers. After a 421 it makes a new one.
          misdirected: secure(40, forOthers, "noop@internal", ["misdirected"]),
        }),
      },
      middlewares: {
        refuse: answering(),
        ...(ingress && { misdirected: answering(421) }),
        ...(webCidrs.length > 0 && { allowList: { ipAllowList: { sourceRange: webCidrs } } }),
        loginRate: loginRate(settings),
        // The last entry is the one that the proxy wrote. Those before it are the client's own claims.
        ...(isProxied && { proxiedLoginRate: loginRate(settings, 1) }),
        toHttps: { redirectScheme: { scheme: "https", port: "443", permanent: true } },
      },
      services: {
        app: { loadBalancer: { servers: [{ url: app.url }], serversTransport: "app" } },
        ...(solverUrl && { acme: { loadBalancer: { servers: [{ url: solverUrl }] } } }),
        ...(ingress && { ingressAcme: { loadBalancer: { servers: [{ url: ingress.challenges }] } } }),
      },
      serversTransports: {
        // The app's nginx upgrades to WebSockets over HTTP/1.1 only.
        app: { serverName: app.serverName, rootCAs: [at(FILES.ca)], disableHTTP2: true },
      },
    },
    ...(ingress && { tcp: passThrough(settings, ingress.tls) }),
    tls: {
      options: TLS_OPTIONS,
      stores: { default: { defaultCertificate: { certFile: at(FILES.cert), keyFile: at(FILES.key) } } },
      ...(solverUrl && { certificates: [{ certFile: at(FILES.acmeCert), keyFile: at(FILES.acmeKey) }] }),
    },
  };
}
