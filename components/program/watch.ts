/**
 * Looks at the platform's pods while an `up` runs, and warns of those that do not start. It is no resource: nothing waits
 * for it, and it ends with the program.
 */
import { setTimeout as sleep } from "node:timers/promises";
import * as pulumi from "@pulumi/pulumi";
import { connect } from "../../operations/kubernetes/client";
import { getFromFleet, getFromOwnCluster } from "../../operations/live/get";
import { StuckPods } from "../../operations/live/stuck-pods";
import { NAMESPACE } from "../../plan/names/clawmanager";
import { EDGE } from "../../plan/names/edge";
import { LONGHORN_NAMESPACE } from "../../plan/names/longhorn";
import type { OwnClusterPlan } from "../../plan/own-cluster";
import type { StackPlan } from "../../plan/stack";

/** A Job that keeps failing ends the run after some 150 s. */
const PAUSE_MS = 15_000;
const pause = () => sleep(PAUSE_MS, undefined, { ref: false });

export async function watchWorkloads(kubeconfig: string, plan: StackPlan | OwnClusterPlan, hasLonghorn: boolean) {
  const ofAddOns = plan.addOns.flatMap(({ namespace, workloads }) =>
    namespace && workloads.length > 0 ? [namespace] : [],
  );
  const namespaces = [NAMESPACE, EDGE.namespace, ...(hasLonghorn ? [LONGHORN_NAMESPACE] : []), ...ofAddOns];
  const began = Date.now();
  let stuck: StuckPods | undefined;
  for (;;) {
    await pause();
    try {
      stuck ??= new StuckPods(
        plan.kind === "own" ? await getFromOwnCluster(kubeconfig) : getFromFleet(kubeconfig),
        () => connect(kubeconfig),
        began,
      );
      for (const namespace of namespaces) {
        // A warning about the resource itself would be held back until its create has ended.
        for (const text of await stuck.newsOf(namespace, Date.now())) await pulumi.log.warn(text);
      }
    } catch {
      // The API comes and goes while hosts are updated, and a failure here must never fail the run.
    }
  }
}
