import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { PODS, PORTS, SERVICE_ACCOUNT, SERVICES, WORKSPACES } from "../../plan/names/clawmanager";
import type { Env } from "../kubernetes/env";
import { deployment, probes, service } from "../kubernetes/workload";
import { CA_HOURS, issue } from "../trust/certificates";
import { appEnv } from "./app-env";
import { script, type Claim, type Context } from "./context";
import type { Backend } from "./mysql";

const TLS_SECRET = "clawmanager-tls";

/** The user's own CAs. Go reads the directory that this variable names, and the image's bundle of public CAs too. */
function trustCas({ scope, args: { caCertificates } }: Context) {
  if (!caCertificates) return { env: {} as Env, mounts: [], volumes: [], resources: [] };
  const [name, mountPath] = ["clawmanager-cas", "/etc/clawfleet/cas"];
  const files = { metadata: scope.metadata(name), data: { "own.pem": caCertificates } };
  return {
    env: { SSL_CERT_DIR: mountPath },
    mounts: [{ name, mountPath, readOnly: true }],
    volumes: [{ name, configMap: { name } }],
    resources: [new k8s.core.v1.ConfigMap(scope.name(name), files, scope.options())],
  };
}

/** Issues the app's certificate. Without one, the app would keep a self-signed key on the volume that agents mount. */
function createCertificate({ scope, args }: Context) {
  const host = scope.host(SERVICES.frontend);
  // It lasts as long as its CA, since only the edge sees it and its expiry would take the site down.
  const { cert, key } = issue(
    scope.name(TLS_SECRET),
    args.authority,
    { subject: { commonName: SERVICES.frontend }, dnsNames: [host], use: "server_auth", hours: CA_HOURS },
    scope.parent,
  );
  const resource = new k8s.core.v1.Secret(
    scope.name(TLS_SECRET),
    {
      metadata: scope.metadata(TLS_SECRET),
      type: "kubernetes.io/tls",
      stringData: { "tls.crt": cert, "tls.key": key },
    },
    scope.options(),
  );
  return { resource, cert };
}

/** The app, and the Services that reach it, exist only once all of `before` has run. */
export function createApp(
  context: Context,
  backends: Backend[],
  workspaces: Claim,
  { before, loaded }: { before: pulumi.Resource[]; loaded: pulumi.Input<string> },
): pulumi.Resource {
  const { scope, args } = context;
  const certificate = createCertificate(context);
  const cas = trustCas(context);
  const workload = deployment(scope, {
    name: PODS.app,
    size: args.workloads.app,
    scaling: "spread",
    container: {
      name: PODS.app,
      image: args.images.app,
      // The image has nginx's stop signal, SIGQUIT (3), on which the server would die and keep the leader's lease.
      command: ["dumb-init", "--rewrite", "3:15", "--", ...script("after-database"), "/app/start.sh"],
      env: backends.reduce((env, backend) => ({ ...env, ...backend.env }), { ...appEnv(context), ...cas.env }),
      ports: [
        { name: "https", containerPort: PORTS.https },
        { name: "proxy", containerPort: PORTS.api },
      ],
      volumeMounts: [
        { name: "tls-cert", mountPath: "/var/run/clawreef-tls", readOnly: true },
        { name: workspaces.volume.name, mountPath: WORKSPACES.mountPath },
        ...cas.mounts,
      ],
      // /healthz shows only that nginx lives. The server behind it opens its port when it can serve.
      ...probes({ tcpSocket: { port: "proxy" } }, { httpGet: { scheme: "HTTPS", path: "/healthz", port: "https" } }),
      // Gives every node time to stop sending requests here.
      lifecycle: { preStop: { sleep: { seconds: 5 } } },
    },
    spec: {
      serviceAccountName: SERVICE_ACCOUNT,
      volumes: [{ name: "tls-cert", secret: { secretName: TLS_SECRET } }, workspaces.volume, ...cas.volumes],
    },
    // The app copies its certificate once, at its start. A load stops it, and this change starts it again.
    restartOn: [certificate.cert, loaded, args.caCertificates ?? ""],
    dependsOn: [
      ...before,
      certificate.resource,
      ...cas.resources,
      workspaces.resource,
      ...backends.map(({ ready }) => ready),
    ],
  });
  service(scope, SERVICES.frontend, workload, { ports: [{ name: "https", port: 443, targetPort: "https" }] });
  service(scope, SERVICES.gateway, workload, { ports: [{ name: "api", port: PORTS.api, targetPort: PORTS.api }] });
  service(scope, SERVICES.egressProxy, workload, { ports: [{ name: "proxy", port: 3128, targetPort: PORTS.api }] });
  return workload.resource;
}
