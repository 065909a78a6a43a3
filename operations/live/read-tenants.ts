import type { V1CronJob, V1Pod } from "@kubernetes/client-node";
import { tenantRoom, type TenantRoom } from "../../plan/live/tenants";
import { NAMESPACE, PODS } from "../../plan/names/clawmanager";
import type { Get } from "./get";

/** Reads how many users still find a prepared namespace. It takes two small requests, however many users there are. */
export async function readTenantRoom(get: Get): Promise<TenantRoom | undefined> {
  const [counter, pods] = await Promise.all([
    get(`/apis/batch/v1/namespaces/${NAMESPACE}/cronjobs/${PODS.userCount}`),
    get(`/api/v1/namespaces/${NAMESPACE}/pods?labelSelector=app%3D${PODS.userCount}`),
  ]);
  return tenantRoom(counter as V1CronJob | undefined, (pods as { items: V1Pod[] } | undefined)?.items ?? []);
}
