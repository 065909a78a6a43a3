/** The namespaces of ClawManager's users, which are fenced in before the app first uses them. */
import * as pulumi from "@pulumi/pulumi";
import { asUser, UNPRIVILEGED } from "../../plan/kubernetes/security";
import { driftAt } from "../../plan/live/drift";
import { supplyEnv, tenantShortage } from "../../plan/live/tenants";
import { PODS } from "../../plan/names/clawmanager";
import { usualTenants } from "../../plan/services/tenants";
import { given } from "../base/cluster";
import { Step } from "../base/step";
import type { Env } from "../kubernetes/env";
import { cronJob, podTemplate, type Pod } from "../kubernetes/workload";
import { requirePreparedTenants } from "./admission";
import { script, type Context } from "./context";
import { MYSQL_UID, type Backend } from "./mysql";
import { createTenantRole } from "./rbac";
import { tenantPolicy } from "./traffic";

const HOURLY = "17 * * * *";
const COUNT_SECONDS = 600;

/** A quota refuses a container that asks for nothing, and ClawManager's init containers for Teams are such. */
const LIMIT_RANGE = { spec: { limits: [{ type: "Container", defaultRequest: { cpu: "10m", memory: "16Mi" } }] } };

/** Only the database knows all users: one who has had no desktop has left no trace in the cluster. */
function counter({ args }: Context, mysql: Backend, env: Env = {}): Pod {
  return {
    name: PODS.userCount,
    size: { ...args.workloads.app, cpuMilli: 10, memoryMib: 32 },
    container: {
      name: "count",
      image: args.images.mysql,
      command: [...script("after-database"), ...script("count-users")],
      env: { ...mysql.env, ...env },
      securityContext: UNPRIVILEGED,
    },
    spec: { securityContext: asUser(MYSQL_UID) },
  };
}

/** @returns what must be done before the app may use its users' namespaces, and before it loses its wider rights */
export function createTenants(context: Context, mysql: Backend, loaded: pulumi.Input<string>): pulumi.Resource[] {
  const { scope, args } = context;
  const drift = args.seen?.apply((now) => {
    const shortage = tenantShortage(now?.tenants);
    if (shortage) void pulumi.log.warn(`${shortage}. \`pulumi up\` prepares more.`, scope.parent);
    return driftAt(now, () => shortage !== undefined);
  });
  const priority = scope.priority();
  const role = createTenantRole(scope);
  const step = new Step(
    "Tenants",
    scope.name("tenants"),
    {
      ...usualTenants(),
      ...given(args.tenants),
      kubeconfig: args.kubeconfig,
      objects: { networkPolicy: { spec: tenantPolicy(args) }, limitRange: LIMIT_RANGE, roleBinding: role.binding },
      secretNamespaces: args.secretNamespaces ?? [],
      counter: podTemplate(counter(context, mysql), { restartPolicy: "Never", priorityClassName: priority.name }),
      loaded,
      intact: true,
      driftAt: drift,
    },
    { parent: scope.parent, dependsOn: [mysql.ready, role.resource, priority.resource] },
    ["prepared", "lowAbove"],
  );
  const supply = { prepared: step.output("prepared").apply(String), lowAbove: step.output("lowAbove").apply(String) };
  cronJob(scope, counter(context, mysql, supplyEnv(supply)), HOURLY, COUNT_SECONDS);
  return [step, requirePreparedTenants(scope, step)];
}
