import type * as pulumi from "@pulumi/pulumi";
import { asUser, UNPRIVILEGED } from "../../plan/kubernetes/security";
import { PODS, PORTS } from "../../plan/names/clawmanager";
import type { Env } from "../kubernetes/env";
import { deployment, probes, service } from "../kubernetes/workload";
import { claim, script, type Context } from "./context";

const DATABASE = "clawmanager";
/** The image's `mysql` user. */
export const MYSQL_UID = 999;

/** Something that the app connects to. */
export interface Backend {
  /** The variables with the address and the login that the app needs. */
  env: Env;
  ready: pulumi.Resource;
}

export function createMysql(context: Context): Backend {
  const { scope, args, secret, policies } = context;
  const data = claim(context, "mysql");
  // `mysqladmin ping` would also succeed when access is denied.
  const query = `MYSQL_PWD="$MYSQL_PASSWORD" mysql -h 127.0.0.1 -u "$MYSQL_USER" -e 'SELECT 1' "$MYSQL_DATABASE"`;
  // The ping uses a real login, since MySQL may log a warning for each unknown user.
  const ping = `MYSQL_PWD="$MYSQL_PASSWORD" mysqladmin -u "$MYSQL_USER" ping`;
  const checks = probes({ exec: { command: ["sh", "-c", query] } }, { exec: { command: ["sh", "-c", ping] } });
  const workload = deployment(scope, {
    name: PODS.mysql,
    size: args.workloads.mysql,
    scaling: "single",
    container: {
      name: "mysql",
      image: args.images.mysql,
      command: script("mysql-start"),
      // Nothing replicates from this server, and 30 days of binary logs would fill its volume.
      args: ["--innodb-use-native-aio=0", "--skip-log-bin", "--mysqlx=OFF"],
      env: {
        MYSQL_ROOT_PASSWORD: secret("mysql-root-password"),
        MYSQL_DATABASE: DATABASE,
        MYSQL_USER: DATABASE,
        MYSQL_PASSWORD: secret("mysql-password"),
      },
      ports: [{ name: "mysql", containerPort: PORTS.mysql }],
      volumeMounts: [
        { name: data.volume.name, mountPath: "/var/lib/mysql" },
        { name: "scratch", mountPath: "/run/clawfleet" },
      ],
      securityContext: UNPRIVILEGED,
      ...checks,
      // Crash recovery must not be cut short.
      startupProbe: { ...checks.startupProbe, failureThreshold: 600 },
    },
    spec: {
      securityContext: asUser(MYSQL_UID),
      terminationGracePeriodSeconds: 120,
      volumes: [data.volume, { name: "scratch", emptyDir: { medium: "Memory", sizeLimit: "1Mi" } }],
    },
    dependsOn: [data.resource, ...policies],
  });
  return {
    ready: service(scope, PODS.mysql, workload, {
      ports: [{ name: "mysql", port: PORTS.mysql, targetPort: PORTS.mysql }],
    }),
    env: {
      DB_HOST: PODS.mysql,
      DB_PORT: String(PORTS.mysql),
      DB_USER: DATABASE,
      DB_PASSWORD: secret("mysql-password"),
      DB_NAME: DATABASE,
    },
  };
}
