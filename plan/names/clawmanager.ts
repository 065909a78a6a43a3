/** ClawManager derives addresses from these names, and edits the Deployments that have them. */
export const NAMESPACE_PREFIX = "clawmanager";
export const NAMESPACE = `${NAMESPACE_PREFIX}-system`;
/** The database's dumps run apart, because the app can read and mount every Secret in its own namespace. */
export const DUMPS_NAMESPACE = "clawfleet-dumps";

/** Workloads, by their `app` label. */
export const PODS = {
  app: "clawmanager-app",
  bootstrap: "clawmanager-bootstrap",
  bucket: "clawmanager-bucket",
  dump: "mysql-dump",
  load: "mysql-load",
  userCount: "clawmanager-user-count",
  mysql: "mysql",
  objectStore: "minio",
  redis: "clawmanager-redis",
  teamRedis: "clawmanager-team-redis",
  skillScanner: "skill-scanner",
  openclaw: "openclaw-runtime",
  hermes: "hermes-runtime",
} as const;

/** The types of Lite instance for which we run a runtime. */
export const RUNTIMES = ["openclaw", "hermes"] as const;

/** The labels of a copy of OpenClaw's runtime that ClawManager has made in order to upgrade it, and of its pods. */
export const UPGRADE_POOL = { "clawmanager.io/runtime-type": "openclaw", "clawmanager.io/pool-role": "upgrade-target" };

export const SERVICES = {
  frontend: "clawmanager-frontend",
  gateway: "clawmanager-gateway",
  egressProxy: "clawmanager-egress-proxy",
} as const;

export const PORTS = {
  https: 8443,
  api: 9001,
  mysql: 3306,
  redis: 6379,
  s3: 9000,
  skillScanner: 8000,
  runtimeAgent: 19090,
  firstGateway: 20000,
  lastGateway: 20299,
} as const;

export const SERVICE_ACCOUNT = "clawmanager-app";

/** The claims' names, by their keys in `storage.volumes`. Backups identify volumes by these names. */
export const CLAIMS = {
  mysql: "mysql-data",
  objectStore: "minio-data",
  redis: "platform-redis-data",
  teamRedis: "redis-data",
  workspaces: "clawmanager-workspaces",
} as const;

export const WORKSPACES = { claim: CLAIMS.workspaces, mountPath: "/workspaces" };

/** An annotation of the Deployment, which holds the image that config had when Pulumi last wrote it. */
export const RELEASED_IMAGE = "clawfleet/released-image";

/** The ConfigMap that exists from the moment at which a load stops the app until it has ended or been undone. */
export const UNFINISHED_LOAD = "clawfleet-unfinished-load";
