import type * as pulumi from "@pulumi/pulumi";
import { preferNodeOf } from "../../plan/kubernetes/affinity";
import { UNPRIVILEGED } from "../../plan/kubernetes/security";
import { toToleration } from "../../plan/kubernetes/tolerations";
import { PODS, PORTS, RUNTIMES, SERVICE_ACCOUNT } from "../../plan/names/clawmanager";
import { Step } from "../base/step";
import type { Env } from "../kubernetes/env";
import { job, type Container } from "../kubernetes/workload";
import { serverEnv } from "./app-env";
import { script, type Context } from "./context";
import { MYSQL_UID, type Backend } from "./mysql";

const afterDatabase = (name: string): string[] => [...script("after-database"), ...script(name)];

/** A container that runs the script of its name with MySQL's client. */
const sqlTask = ({ args }: Context, mysql: Backend, name: string, env: Env): Container => ({
  name,
  image: args.images.mysql,
  command: afterDatabase(name),
  env: { ...mysql.env, ...env },
  securityContext: { ...UNPRIVILEGED, runAsUser: MYSQL_UID },
});

/** Sets the images of the desktops that ClawManager starts by itself, if the release names any. */
function desktopImages(context: Context, mysql: Backend): Container[] {
  const { openclawDesktop = "", hermesDesktop = "" } = context.args.images;
  if (!openclawDesktop && !hermesDesktop) return [];
  return [sqlTask(context, mysql, "desktop-images", { OPENCLAW_IMAGE: openclawDesktop, HERMES_IMAGE: hermesDesktop })];
}

function prefetchApp({ scope, args, policies }: Context): void {
  const { kubeconfig, images, workloads } = args;
  const tolerations = workloads.mysql.tolerates.map(toToleration);
  const inputs = { kubeconfig, namespace: scope.namespace, images: [images.app], beside: PODS.mysql, tolerations };
  new Step("Prefetch", scope.name("prefetch"), inputs, scope.options({ dependsOn: policies }));
}

/**
 * Migrates the database, withdraws the instance types that cannot run, and replaces the published admin password, in
 * a pod that no Service selects. It runs again for each new app image and each loaded dump, ahead of the rollout.
 */
export function createBootstrap(
  context: Context,
  mysql: Backend,
  objectStore: Backend,
  { rights, loaded }: { rights: pulumi.Resource[]; loaded: pulumi.Input<string> },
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
        command: afterDatabase("migrate"),
        env: {
          SERVER_ADDRESS: `127.0.0.1:${PORTS.api}`,
          RUNTIME_SCHEDULER_ENABLED: "false",
          // The server looks for the leader's lease in this namespace. This pod must never lead, and turning the
          // election off would make it lead at once.
          POD_NAMESPACE: "clawfleet-no-such-namespace",
          ...serverEnv(context),
          ...mysql.env,
          ...objectStore.env,
        },
      },
      sqlTask(context, mysql, "instance-types", { RUNTIME_TYPES: RUNTIMES.join() }),
      ...desktopImages(context, mysql),
    ],
    container: sqlTask(context, mysql, "admin-password", { ADMIN_PASSWORD_HASH: secret("admin-password-hash") }),
    spec: {
      // The server's start-up expects a Kubernetes client.
      serviceAccountName: SERVICE_ACCOUNT,
      // That node has MySQL's image, and gets the app's while MySQL starts or is dumped.
      affinity: preferNodeOf(PODS.mysql),
    },
    restartOn: [loaded],
    // The server's start-up does not contact the object store.
    dependsOn: [mysql.ready, ...rights],
  });
}
