import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { PODS, PORTS, SERVICE_ACCOUNT, SERVICES, WORKSPACES } from "../../plan/names/clawmanager";
import { deployment, probes, service } from "../kubernetes/workload";
import { CA_HOURS, issue } from "../trust/certificates";
import { appEnv } from "./app-env";
import { script, type Claim, type Context } from "./context";
import type { Backend } from "./mysql";

const TLS_SECRET = "clawmanager-tls";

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
  const workload = deployment(scope, {
    name: PODS.app,
    size: args.workloads.app,
    scaling: "spread",
    container: {
      name: PODS.app,
      image: args.images.app,
      // The image has nginx's stop signal, SIGQUIT (3), on which the server would die and keep the leader's lease.
      command: ["dumb-init", "--rewrite", "3:15", "--", ...script("after-database"), "/app/start.sh"],
      env: backends.reduce((env, backend) => ({ ...env, ...backend.env }), appEnv(context)),
      ports: [
        { name: "https", containerPort: PORTS.https },
        { name: "proxy", containerPort: PORTS.api },
      ],
      volumeMounts: [
        { name: "tls-cert", mountPath: "/var/run/clawreef-tls", readOnly: true },
        { name: workspaces.volume.name, mountPath: WORKSPACES.mountPath },
      ],
      // /healthz shows only that nginx lives. The server behind it opens its port when it can serve.
      ...probes({ tcpSocket: { port: "proxy" } }, { httpGet: { scheme: "HTTPS", path: "/healthz", port: "https" } }),
      // Gives every node time to stop sending requests here.
      lifecycle: { preStop: { sleep: { seconds: 5 } } },
    },
    spec: {
      serviceAccountName: SERVICE_ACCOUNT,
      volumes: [{ name: "tls-cert", secret: { secretName: TLS_SECRET } }, workspaces.volume],
    },
    // The app copies its certificate once, at its start. A load stops it, and this change starts it again.
    restartOn: [certificate.cert, loaded],
    dependsOn: [...before, certificate.resource, workspaces.resource, ...backends.map(({ ready }) => ready)],
  });
  service(scope, SERVICES.frontend, workload, { ports: [{ name: "https", port: 443, targetPort: "https" }] });
  service(scope, SERVICES.gateway, workload, { ports: [{ name: "api", port: PORTS.api, targetPort: PORTS.api }] });
  service(scope, SERVICES.egressProxy, workload, { ports: [{ name: "proxy", port: 3128, targetPort: PORTS.api }] });
  return workload.resource;
}
