import type { V1PodTemplateSpec } from "@kubernetes/client-node";
import { nameOf } from "../../plan/kubernetes/objects";
import type { Supply } from "../../plan/live/tenants";
import { NAMESPACE, PODS } from "../../plan/names/clawmanager";
import { tenantNamespace, tenantOf } from "../../plan/names/tenants";
import { quotaFor, supplyFor, type TenantsPlan } from "../../plan/services/tenants";
import { inParallel } from "../backups/bucket";
import type { StepLogic } from "../base/step";
import { retry } from "../base/wait";
import { connect, unlessThere, type Kube } from "../kubernetes/client";
import { runJob } from "../kubernetes/job";
import { isPrepared, prepareTenant, readUsage, type TenantObjects } from "./tenant";

export interface TenantsInputs extends TenantsPlan {
  kubeconfig: string;
  objects: TenantObjects;
  /** The namespaces in which config lets the app read Secrets. Each is made if it is missing. */
  secretNamespaces: string[];
  /** The V1PodTemplateSpec of a pod that ends with the highest user id as its message. */
  counter: unknown;
  /** Changes when a dump is loaded, which brings other users. */
  loaded: string;
  /** Always true. A refresh that finds something missing makes it false in state, so that the step runs again. */
  intact: boolean;
  /** The time of a run that found the prepared namespaces running low. */
  driftAt?: number;
}

const COUNT_SECONDS = 900;

async function highestUserId(kube: Kube, template: V1PodTemplateSpec): Promise<number> {
  const goal = "the count of ClawManager's users";
  return Number(
    await runJob(kube, { namespace: NAMESPACE, name: PODS.userCount, template, goal, seconds: COUNT_SECONDS }),
  );
}

/** The ids up to `prepared`, and those of any other user's namespace, less those whose namespace is being deleted. */
async function tenantIds(kube: Kube, prepared: number): Promise<number[]> {
  const ids = new Set(Array.from({ length: prepared }, (_, i) => i + 1));
  for (const namespace of (await kube.core.listNamespace()).items) {
    const id = tenantOf(nameOf(namespace));
    if (id === undefined) continue;
    if (namespace.metadata?.deletionTimestamp) ids.delete(id);
    else ids.add(id);
  }
  return [...ids];
}

/**
 * Prepares the users' namespaces ahead of the app, which uses one that exists. They are one resource to Pulumi, so a
 * preview takes no longer with more users, and no edit of config can delete one.
 */
export const tenants: StepLogic<TenantsInputs, Supply & { intact: boolean }> = {
  incidental: ["counter"],
  async apply(inputs) {
    const kube = await connect(inputs.kubeconfig);
    const supply = supplyFor(inputs, await highestUserId(kube, inputs.counter as V1PodTemplateSpec));
    const usedBy = await readUsage(kube);
    await inParallel(await tenantIds(kube, supply.prepared), (id) => {
      const wait = {
        goal: `the namespace of user ${id}`,
        seconds: 60,
        advice: `See \`kubectl describe namespace ${tenantNamespace(id)}\`.`,
      };
      return retry(wait, () => prepareTenant(kube, { ...inputs, id, quota: quotaFor(inputs, id, usedBy(id)) }));
    });
    for (const name of inputs.secretNamespaces)
      await kube.core.createNamespace({ body: { metadata: { name } } }).catch(unlessThere);
    return { ...supply, intact: true };
  },
  async refresh({ kubeconfig, prepared }) {
    const check = async (kube: Kube) => ({ intact: (await tenantIds(kube, prepared)).every(await isPrepared(kube)) });
    // A refresh must get past a cluster that is gone.
    return connect(kubeconfig)
      .then(check)
      .catch(() => ({}));
  },
};
