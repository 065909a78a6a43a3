import * as pulumi from "@pulumi/pulumi";
import { NAMESPACE, PODS, PORTS, RUNTIMES, SERVICES } from "../../plan/names/clawmanager";
import { Step } from "../base/step";
import { Scope } from "../kubernetes/scope";
import { createAdmission } from "./admission";
import { createApp } from "./app";
import type { ClawManagerArgs } from "./args";
import { createBootstrap } from "./bootstrap";
import { claim, type Context } from "./context";
import { createDumps } from "./dumps";
import { createMysql } from "./mysql";
import { createObjectStore } from "./object-store";
import { createRbac } from "./rbac";
import { createRedis } from "./redis";
import { createRuntime } from "./runtimes";
import { storeSecrets, storeUserEnv } from "./secrets";
import { createSkillScanner } from "./skill-scanner";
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
 * ClawManager with its databases, runtimes and the policies that fence them in. Unless it is `deletedWith` its cluster,
 * deleting it also deletes its users' namespaces.
 */
export class ClawManager extends pulumi.ComponentResource {
  readonly frontend: Frontend;

  constructor(name: string, args: ClawManagerArgs, opts: pulumi.ComponentResourceOptions = {}) {
    super("clawfleet:index:ClawManager", name, {}, opts);
    const scope = new Scope(this, name, NAMESPACE, opts);
    const rights = createRbac(scope, args, createAdmission(scope, args));
    const policies = [...rights, ...createNetworkPolicies(scope, args)];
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
    const before = [createBootstrap(context, mysql, objectStore, loaded), ...this.cleanUp(name, args, opts)];
    createApp(context, [mysql, objectStore, ...others], workspaces, { before, loaded });
    for (const runtime of RUNTIMES) createRuntime(context, runtime, workspaces, before);

    this.frontend = { host: scope.host(SERVICES.frontend), namespace: NAMESPACE, app: PODS.app, podPort: PORTS.https };
    this.registerOutputs({ frontend: this.frontend });
  }

  /** Deleted once the app has stopped, and before the storage. */
  private cleanUp(name: string, { kubeconfig, storage }: ClawManagerArgs, opts: pulumi.ResourceOptions) {
    if (opts.deletedWith) return [];
    const inputs = { kubeconfig, seconds: CLEAN_UP_SECONDS };
    return [new Step("UserNamespaces", `${name}-users`, inputs, { parent: this, dependsOn: storage.ready })];
  }
}
