/** The database's dumps: on a schedule, before an upgrade, and back in. */
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { driftAt, isYetToMigrate } from "../../plan/live/drift";
import { withSecretKeys, type BackupStore } from "../backups";
import { After } from "../base/after";
import { Step } from "../base/step";
import { SecretKey, type Env } from "../kubernetes/env";
import { cronJob, podTemplate } from "../kubernetes/workload";
import type { Context } from "./context";
import { dumpPod, loadPod, type DumpSettings } from "./dump-pods";
import type { Backend } from "./mysql";

const KEYS = "clawmanager-backup-keys";

function storeEnv({ scope }: Context, { bucket, folder, proven }: BackupStore): Env {
  const { accessKey, secretKey } = bucket;
  const secret = new k8s.core.v1.Secret(
    scope.name(KEYS),
    { metadata: scope.metadata(KEYS), type: "Opaque", stringData: { accessKey, secretKey } },
    scope.options({ dependsOn: [proven] }),
  );
  // The keys need no digest to restart anything, since each run reads them anew.
  const key = (name: string) => new SecretKey(KEYS, name, secret, pulumi.output(""));
  return {
    S3_URL: bucket.endpoint,
    S3_BUCKET: bucket.bucket,
    S3_REGION: bucket.region,
    S3_FOLDER: folder,
    S3_ACCESS_KEY: key("accessKey"),
    S3_SECRET_KEY: key("secretKey"),
  };
}

/** @returns what a new image of the app must wait for */
function schedule({ scope, args }: Context, store: BackupStore, settings: DumpSettings, mysql: Backend) {
  const { kubeconfig, images } = args;
  const seconds = store.plan.timeoutSeconds;
  const dumps = cronJob(scope, { ...dumpPod(settings), dependsOn: [mysql.ready] }, store.plan.schedule, seconds);
  const drift = args.seen?.apply((now) =>
    pulumi.output(images.app).apply((image) => driftAt(now, (one) => isYetToMigrate(one, image))),
  );
  const inputs = { kubeconfig, image: images.app, spare: args.load?.dump, seconds, driftAt: drift };
  return new Step("UpgradeDump", scope.name("upgrade-dump"), inputs, { parent: scope.parent, dependsOn: dumps });
}

function describeLoad({ args }: Context, store: BackupStore, settings: DumpSettings) {
  if (!args.load) return undefined;
  const { source, from = store.folder, ...rest } = args.load;
  const template = podTemplate(loadPod(settings), { restartPolicy: "Never" });
  return {
    ...rest,
    source: withSecretKeys(source),
    from,
    ownFolder: store.folder,
    template,
    seconds: store.plan.timeoutSeconds,
  };
}

/** @returns what the app must be restarted on. It is known only when the database is dumped and loaded as asked. */
export function createDumps(context: Context, mysql: Backend): pulumi.Output<string> {
  const { scope, args } = context;
  const { backups: store, images, kubeconfig } = args;
  const settings = store && {
    images,
    size: args.workloads.app,
    database: mysql.env,
    store: storeEnv(context, store),
    keep: store.plan.retention,
  };
  const dependsOn = [mysql.ready, ...(store && settings ? [schedule(context, store, settings, mysql)] : [])];
  const load = store && settings && describeLoad(context, store, settings);
  // The step exists without a load too, so that taking a load out of config changes nothing.
  const step = new Step(
    "LoadedDatabase",
    scope.name("database"),
    { kubeconfig, load, driftAt: args.seen?.apply((now) => driftAt(now, ({ isLoading = false }) => isLoading)) },
    {
      parent: new After(scope.name("dumped"), { parent: scope.parent, dependsOn }),
      additionalSecretOutputs: ["kubeconfig", "load"],
    },
    ["loaded"],
  );
  return step.output("loaded");
}
