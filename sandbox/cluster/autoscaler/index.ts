/** A stand-in for cluster-autoscaler. It works only while its pod is ready, and only by what that pod was started with. */
import type { Controller } from "../kube/controllers";
import { Pod, type PodObject } from "../kube/kinds";
import { isReady } from "../kube/objects";
import type { ClusterContext } from "../model/context";
import { ClientError } from "../model/hetzner-client";
import { runCleaner } from "./cleaner";
import { Cloud } from "./cloud";
import { grow, waitingPods } from "./grow";
import type { Scan } from "./scan";
import { environmentOf, readSettings } from "./settings";
import { shrink } from "./shrink";

const programOf = ({ spec }: PodObject) =>
  spec?.containers.find(({ command }) => command?.[0] === "/cluster-autoscaler");

/** @param endpoint the simulated Hetzner's, whatever a pod's variables say: nothing leaves the sandbox */
export function clusterAutoscaler(
  context: ClusterContext,
  endpoint: string,
  onError: (error: unknown) => void,
): Controller {
  const { kube } = context;
  let running:
    { uid: string; scans: number; scan?: Scan; pause?: { key: string; ms: number; next: () => void } } | undefined;

  function start(pod: PodObject): void {
    const self: NonNullable<typeof running> = (running = { uid: pod.metadata.uid, scans: 0 });
    const request = kube.as(
      `system:serviceaccount:${pod.metadata.namespace ?? ""}:${pod.spec?.serviceAccountName ?? ""}`,
    );
    const [program, cleaner] = [programOf(pod), pod.spec?.containers.find(({ command }) => command?.[0] === "node")];
    if (program) {
      const settings = readSettings(pod, program, kube);
      self.scan = { kube, request, settings, cloud: new Cloud(endpoint, settings), times: new Map() };
    }
    if (!cleaner) return;
    let rounds = 0;
    runCleaner(cleaner.command?.at(-1) ?? "", {
      env: environmentOf(pod, cleaner, kube),
      endpoint,
      request,
      later(next, ms) {
        self.pause = { key: `cleaner ${self.uid} ${++rounds}`, ms, next };
        context.elapsed(self.pause.key, ms);
      },
      // It bears an outage, but a missing right is a fault.
      onError: (message) => message.includes("HTTP 403") && onError(message),
    });
  }

  return async () => {
    const pod = kube.list(Pod).find((one) => programOf(one) && isReady(one) && !one.metadata.deletionTimestamp);
    if (!pod) return;
    if (pod.metadata.uid !== running?.uid) start(pod);
    if (!running) return;
    const { uid, scan, pause } = running;
    if (pause && context.elapsed(pause.key, pause.ms)) {
      running.pause = undefined;
      pause.next();
    }
    if (!scan) return;
    const isTime = () => context.elapsed(`scan ${uid} ${running?.scans ?? 0}`, scan.settings.ms("scan-interval"));
    // A pod that starts to wait begins a scan, and so also a whole new interval (loop/trigger.go).
    const arrivals = waitingPods(scan)
      .map(({ metadata }) => `waiting ${metadata.uid}`)
      .filter((one) => !scan.times.has(one));
    if (!isTime() && arrivals.length === 0) return;
    for (const one of arrivals) scan.times.set(one, Date.now());
    running.scans++;
    try {
      await scan.cloud.refresh();
      // After a group has grown, it looks again at once.
      while (await grow(scan));
      await shrink(scan);
    } catch (error) {
      if (!(error instanceof ClientError)) throw error;
    } finally {
      isTime();
    }
  };
}
