import * as pulumi from "@pulumi/pulumi";
import { Scope } from "../kubernetes/scope";
import { createAdmission } from "./admission";
import { createApp } from "./app";
import type { ClawManagerArgs } from "./args";
import { createBootstrap } from "./bootstrap";
import { claim, type Context } from "./context";
import { createMysql } from "./mysql";
import { NAMESPACE, PODS, PORTS, SERVICES, WORKSPACES } from "./names";
import { createObjectStore } from "./object-store";
import { createRbac } from "./rbac";
import { createRedis } from "./redis";
import { createRuntime, RUNTIMES } from "./runtimes";
import { storeSecrets } from "./secrets";
import { createSkillScanner } from "./skill-scanner";
import { createNetworkPolicies } from "./traffic";

export type { ClawManagerArgs };

/** Where the edge sends requests. */
export interface Frontend {
  /** The Service's name in DNS and in the app's certificate. It listens on 443. */
  host: string;
  namespace: string;
  app: string;
  podPort: number;
}

/** ClawManager with its databases, runtimes and the policies that fence them in. */
export class ClawManager extends pulumi.ComponentResource {
  readonly frontend: Frontend;

  constructor(name: string, args: ClawManagerArgs, opts: pulumi.ComponentResourceOptions = {}) {
    super("clawfleet:index:ClawManager", name, {}, opts);
    const scope = new Scope(this, name, NAMESPACE, opts);
    const { clusterAdmin } = args;
    const rights = createRbac(scope, clusterAdmin, createAdmission(scope, clusterAdmin));
    const fences = [...rights, ...createNetworkPolicies(scope, args)];
    const context: Context = { scope, args, fences, secret: storeSecrets(scope, args) };

    const mysql = createMysql(context);
    const objectStore = createObjectStore(context);
    const others = [createRedis(context, "redis"), createRedis(context, "teamRedis"), createSkillScanner(context)];
    const workspaces = claim(context, WORKSPACES.claim, "workspaces");
    const bootstrap = createBootstrap(context, mysql, objectStore);
    const app = createApp(context, [mysql, objectStore, ...others], workspaces, bootstrap);
    for (const runtime of RUNTIMES) createRuntime(context, runtime, workspaces, app);

    this.frontend = { host: scope.host(SERVICES.frontend), namespace: NAMESPACE, app: PODS.app, podPort: PORTS.https };
    this.registerOutputs({ frontend: this.frontend });
  }
}
