/** The database's dumps: on a schedule, before an upgrade, and back in. */
import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { driftAt, isYetToMigrate } from "../../plan/live/drift";
import { DUMPS_NAMESPACE, PODS } from "../../plan/names/clawmanager";
import { withSecretKeys, type BackupStore } from "../backups";
import { After } from "../base/after";
import { Step } from "../base/step";
import { SecretKey } from "../kubernetes/env";
import { cronJob, podTemplate } from "../kubernetes/workload";
import type { Context } from "./context";
import { dumpPod, loadPod, type DumpSettings } from "./dump-pods";
import type { Backend } from "./mysql";
import { createNetworkPolicies } from "./traffic";

const KEYS = "clawmanager-dumps-keys";

/** Makes the dumps' own namespace, with its network policies and its one Secret. */
function prepare({ scope: home, args }: Context, store: BackupStore, mysql: Backend) {
  const scope = home.beside("dumps", DUMPS_NAMESPACE);
  const { bucket, dumpKey } = store;
  const stringData = {
    accessKey: bucket.accessKey,
    secretKey: bucket.secretKey,
    "mysql-password": args.secrets.values["mysql-password"],
    ...(dumpKey && { dumpKey }),
  };
  const secret = new k8s.core.v1.Secret(
    scope.name(KEYS),
    { metadata: scope.metadata(KEYS), type: "Opaque", stringData },
    // Every pod here needs this Secret, so none can start before the policies.
    scope.options({ dependsOn: [store.proven, ...createNetworkPolicies(scope, args)] }),
  );
  // The keys need no digest to restart anything, since each run reads them anew.
  const key = (name: keyof typeof stringData) => new SecretKey(KEYS, name, secret, pulumi.output(""));
  const settings: DumpSettings = {
    images: args.images,
    size: args.workloads.app,
    database: {
      ...mysql.env,
      DB_HOST: home.host(PODS.mysql),
      DB_PASSWORD: key("mysql-password"),
      DUMP_KEY: dumpKey ? key("dumpKey") : "",
    },
    store: {
      S3_URL: bucket.endpoint,
      S3_BUCKET: bucket.bucket,
      S3_REGION: bucket.region,
      S3_FOLDER: store.folder,
      S3_ACCESS_KEY: key("accessKey"),
      S3_SECRET_KEY: key("secretKey"),
    },
    keep: store.plan.retention,
  };
  return { scope, store, settings };
}
type Prepared = ReturnType<typeof prepare>;

/** @returns what a new image of the app must wait for */
function schedule({ scope, args }: Context, { scope: own, store, settings }: Prepared, mysql: Backend) {
  const { kubeconfig, images } = args;
  const seconds = store.plan.timeoutSeconds;
  const dumps = cronJob(own, { ...dumpPod(settings), dependsOn: [mysql.ready] }, store.plan.schedule, seconds);
  const drift = args.seen?.apply((now) =>
    pulumi.output(images.app).apply((image) => driftAt(now, (one) => isYetToMigrate(one, image))),
  );
  const inputs = { kubeconfig, image: images.app, spare: args.load?.dump, seconds, driftAt: drift };
  return new Step("UpgradeDump", scope.name("upgrade-dump"), inputs, { parent: scope.parent, dependsOn: dumps });
}

function describeLoad({ args }: Context, { scope, store, settings }: Prepared) {
  if (!args.load) return undefined;
  const { source, from = store.folder, kit, passphrase, ...rest } = args.load;
  const template = podTemplate(loadPod(settings), { restartPolicy: "Never", priorityClassName: scope.priority().name });
  return {
    ...rest,
    source: withSecretKeys(source),
    from,
    ...(kit && { kit: pulumi.secret(kit), passphrase: pulumi.secret(passphrase) }),
    ownFolder: store.folder,
    ownFingerprint: store.keyFingerprint,
    template,
    seconds: store.plan.timeoutSeconds,
  };
}

/** @returns what the app must be restarted on. It is known only when the database is dumped and loaded as asked. */
export function createDumps(context: Context, mysql: Backend): pulumi.Output<string> {
  const { scope, args } = context;
  const { backups, kubeconfig } = args;
  const prepared = backups && prepare(context, backups, mysql);
  const dependsOn = [mysql.ready, ...(prepared ? [schedule(context, prepared, mysql)] : [])];
  const load = prepared && describeLoad(context, prepared);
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
