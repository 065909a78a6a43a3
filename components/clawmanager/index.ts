import * as pulumi from "@pulumi/pulumi";
import { NAMESPACE, PODS, PORTS, RUNTIMES, SERVICES } from "../../plan/names/clawmanager";
import { onCluster } from "../base/cluster";
import { Step } from "../base/step";
import { Scope } from "../kubernetes/scope";
import type { Secrets } from "../secrets";
import type { KeyPair } from "../trust/certificates";
import { createAdmission } from "./admission";
import { createApp } from "./app";
import { withDefaults, type ClawManagerArgs, type ClawManagerInFull } from "./args";
import { createBootstrap } from "./bootstrap";
import { claim, type Context } from "./context";
import { createDumps } from "./dumps";
import { createMysql } from "./mysql";
import { createObjectStore } from "./object-store";
import { createRbac } from "./rbac";
import { createRedis } from "./redis";
import { createRuntime } from "./runtimes";
import { storeSecrets, storeUserEnv } from "./secrets";
import { separateAgents } from "./separation";
import { createSkillScanner } from "./skill-scanner";
import { createTenants } from "./tenants";
import { createNetworkPolicies } from "./traffic";

export type { ClawManagerArgs };

const CLEAN_UP_SECONDS = 900;

/** Where the edge sends requests. */
export interface Frontend {
  /** The Service's name in DNS and in the app's certificate. It listens on 443. */
  host: string;
  namespace: string;
  app: string;
  podPort: number;
}

/**
 * ClawManager with its databases, its runtimes, and the network and admission policies that confine them.
 *
 * @example
 * const longhorn = new Longhorn("longhorn", { cluster });
 * const app = new ClawManager("clawmanager", { cluster, storage: longhorn });
 * export const { adminPassword } = app;
 */
export class ClawManager extends pulumi.ComponentResource {
  readonly frontend: Frontend;
  /** The CA that has signed the app's certificate. */
  readonly authority: KeyPair;
  readonly secrets: Secrets;
  /** The password of the user `admin`. */
  readonly adminPassword: pulumi.Output<string>;

  constructor(name: string, given: ClawManagerArgs, opts: pulumi.ComponentResourceOptions = {}) {
    const options = "cluster" in given ? onCluster(given.cluster, opts, given.deleteUserNamespaces) : opts;
    super("clawfleet:index:ClawManager", name, {}, options);
    const args = withDefaults(name, given, this);
    const scope = new Scope(this, name, NAMESPACE, options);
    const limits = createAdmission(scope, args);
    const policies = [...limits, ...createNetworkPolicies(scope, args)];
    const context: Context = {
      scope,
      args,
      policies,
      secret: storeSecrets(scope, args),
      userEnv: storeUserEnv(scope, args),
    };

    const mysql = createMysql(context);
    const objectStore = createObjectStore(context);
    const others = [createRedis(context, "redis"), createRedis(context, "teamRedis"), createSkillScanner(context)];
    const workspaces = claim(context, "workspaces");
    const loaded = createDumps(context, mysql);
    const rights = createRbac(scope, args, { limits, tenants: createTenants(context, mysql, loaded) });
    const before = [createBootstrap(context, mysql, objectStore, { rights, loaded })];
    if (args.deleteUserNamespaces ?? !options.deletedWith) before.push(this.cleanUp(name, args));
    const app = createApp(context, [mysql, objectStore, ...others], workspaces, { before, loaded });
    const runtimes = RUNTIMES.map((runtime) => createRuntime(context, runtime, workspaces, before));
    separateAgents(context, [app, ...runtimes]);

    this.frontend = { host: scope.host(SERVICES.frontend), namespace: NAMESPACE, app: PODS.app, podPort: PORTS.https };
    this.authority = args.authority;
    this.secrets = args.secrets;
    this.adminPassword = args.secrets.values["admin-password"];
    this.registerOutputs({ frontend: this.frontend, adminPassword: this.adminPassword });
  }

  /** Its delete removes the users' namespaces, once the app has stopped and before the storage goes. */
  private cleanUp(name: string, { kubeconfig, storage }: ClawManagerInFull): pulumi.Resource {
    const inputs = { kubeconfig, seconds: CLEAN_UP_SECONDS };
    return new Step("UserNamespaces", `${name}-users`, inputs, { parent: this, dependsOn: storage.ready });
  }
}
