import type * as pulumi from "@pulumi/pulumi";
import { preferNodeOf } from "../kubernetes/affinity";
import { UNPRIVILEGED } from "../kubernetes/security";
import { job, toToleration, type Container } from "../kubernetes/workload";
import { Step } from "../steps/step";
import { clusterEnv } from "./app-env";
import { script, type Context } from "./context";
import { MYSQL_UID, type Backend } from "./mysql";
import { PODS, PORTS, SERVICE_ACCOUNT } from "./names";

/** Sets the images of the desktops that ClawManager starts by itself, if the release names any. */
function desktopImages({ args: { images } }: Context, mysql: Backend): Container[] {
  const { openclawDesktop = "", hermesDesktop = "" } = images;
  if (!openclawDesktop && !hermesDesktop) return [];
  return [
    {
      name: "desktop-images",
      image: images.mysql,
      command: script("desktop-images"),
      env: { ...mysql.env, OPENCLAW_IMAGE: openclawDesktop, HERMES_IMAGE: hermesDesktop },
      securityContext: { ...UNPRIVILEGED, runAsUser: MYSQL_UID },
    },
  ];
}

function prefetchApp({ scope, args, fences }: Context): void {
  const { kubeconfig, images, workloads } = args;
  const tolerations = workloads.mysql.tolerates.map(toToleration);
  const inputs = { kubeconfig, namespace: scope.namespace, images: [images.app], beside: PODS.mysql, tolerations };
  new Step("Prefetch", scope.name("prefetch"), inputs, scope.options({ dependsOn: fences }));
}

/**
 * Migrates the database and replaces the published admin password, in a pod that no Service selects.
 * It runs again for each new app image and each loaded dump, ahead of the rollout.
 */
export function createBootstrap(
  context: Context,
  mysql: Backend,
  objectStore: Backend,
  loaded: pulumi.Input<string>,
): pulumi.Resource {
  const { scope, args, secret } = context;
  prefetchApp(context);
  return job(scope, {
    name: PODS.bootstrap,
    size: args.workloads.app,
    initContainers: [
      {
        name: "migrate",
        image: args.images.app,
        command: [...script("after-database"), ...script("migrate")],
        env: {
          SERVER_ADDRESS: `127.0.0.1:${PORTS.api}`,
          // It would fall back to a published constant.
          JWT_SECRET: secret("jwt-secret"),
          RUNTIME_SCHEDULER_ENABLED: "false",
          // Where the leader's lease is sought. This pod must never lead, and with the election off it would at once.
          POD_NAMESPACE: "clawfleet-no-such-namespace",
          ...clusterEnv(context),
          ...mysql.env,
          ...objectStore.env,
        },
      },
      ...desktopImages(context, mysql),
    ],
    container: {
      name: "admin-password",
      image: args.images.mysql,
      command: script("admin-password"),
      env: { ...mysql.env, ADMIN_PASSWORD_HASH: secret("admin-password-hash") },
      securityContext: { ...UNPRIVILEGED, runAsUser: MYSQL_UID },
    },
    spec: {
      // The server's start-up expects a Kubernetes client.
      serviceAccountName: SERVICE_ACCOUNT,
      // That node has MySQL's image, and gets the app's while MySQL starts or is dumped.
      affinity: preferNodeOf(PODS.mysql),
    },
    restartOn: [loaded],
    // The server's start-up does not contact the object store.
    dependsOn: [mysql.ready],
  });
}
