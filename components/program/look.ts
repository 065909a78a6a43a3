/** Reads the cluster once, at the start of a run. All that the run decides rests on that reading. */
import { setTimeout as sleep } from "node:timers/promises";
import * as pulumi from "@pulumi/pulumi";
import type { Config } from "../../config/schema";
import { getFromFleet, getFromOwnCluster } from "../../operations/live/get";
import { readCluster } from "../../operations/live/read-cluster";
import type { LiveCluster } from "../../plan/live/cluster";

/** How long an `up` retries an API that is restarting. A preview asks only once. */
const PATIENCE_MS = 4000;

export async function look(kubeconfig: string, { cluster }: Config): Promise<LiveCluster> {
  const get = cluster ? await getFromOwnCluster(kubeconfig) : getFromFleet(kubeconfig);
  const until = Date.now() + (pulumi.runtime.isDryRun() ? 0 : PATIENCE_MS);
  for (;;) {
    try {
      return await readCluster(get, { nodes: !cluster, longhorn: !cluster?.storageClasses });
    } catch (error) {
      if (Date.now() >= until) throw error;
      await sleep(1000);
    }
  }
}
