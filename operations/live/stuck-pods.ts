/** Explains the workloads that do not start. The Kubernetes provider waits for them, but reads no event and no log. */
import { stripVTControlCharacters } from "node:util";
import type { CoreV1Event, V1Pod, V1PodList } from "@kubernetes/client-node";
import { nameOf } from "../../plan/kubernetes/objects";
import { masker } from "../../plan/live/mask";
import { msOf, troubleOf, type Trouble } from "../../plan/live/pod-trouble";
import { describeError } from "../base/wait";
import type { Kube } from "../kubernetes/client";
import type { Get } from "./get";

const EVENTS = 5;
const LOG_LINES = 15;
const LINE_LENGTH = 300;
/** A controller is refused once or twice while a service account or a policy is still being made. */
const REFUSALS = 8;

const timeOf = ({ series, lastTimestamp, eventTime }: CoreV1Event) =>
  msOf(series?.lastObservedTime ?? lastTimestamp ?? eventTime);

async function logOf(kube: Kube, pod: V1Pod, { container }: Trouble): Promise<string> {
  // A container that has never started has no id.
  if (!container?.containerID) return "";
  // Between restarts the kubelet serves the log of the container that has ended.
  const previous = container.state?.running !== undefined && container.restartCount > 0;
  const where = { namespace: pod.metadata?.namespace ?? "", name: nameOf(pod), container: container.name };
  return kube.core
    .readNamespacedPodLog({ ...where, previous, tailLines: LOG_LINES })
    .catch((error: unknown) => `(They cannot be read: ${describeError(error)})`);
}

/** It fails if it cannot read the namespace's Secrets, rather than show what it cannot mask. */
async function explain(kube: Kube, pod: V1Pod, trouble: Trouble): Promise<string> {
  const { namespace = "", uid = "" } = pod.metadata ?? {};
  const [secrets, events, log] = await Promise.all([
    kube.core.listNamespacedSecret({ namespace }),
    kube.core.listNamespacedEvent({ namespace, fieldSelector: `involvedObject.uid=${uid}` }),
    logOf(kube, pod, trouble),
  ]);
  const values = secrets.items.flatMap(({ data }) => Object.values(data ?? {}));
  const mask = masker(values.map((value) => Buffer.from(value, "base64").toString()));
  // Lines are cut only after the masking, which would miss a part of a secret.
  const section = (title: string, text: string) => {
    const lines = mask(stripVTControlCharacters(text)).split("\n").filter(Boolean);
    return lines.length > 0 ? [title, ...lines.map((line) => `  ${line.slice(0, LINE_LENGTH)}`)] : [];
  };
  const latest = events.items.sort((a, b) => timeOf(a) - timeOf(b)).slice(-EVENTS);
  return [
    `Pod ${namespace}/${nameOf(pod)} does not start: ${mask(trouble.reason)}`,
    ...section("Its last events:", latest.map(({ reason = "", message = "" }) => `${reason}: ${message}`).join("\n")),
    ...section("Its last log lines:", log),
    "See docs/troubleshooting.md#a-workload-does-not-start.",
  ].join("\n");
}

export class StuckPods {
  /** What has been said of each owner of pods. */
  private readonly told = new Set<string>();

  /**
   * @param client is called only once something is stuck, since the client takes long to load
   * @param began failures from before then are not this run's
   */
  constructor(
    private readonly get: Get,
    private readonly client: () => Promise<Kube>,
    private readonly began: number,
  ) {}

  /** What is stuck in a namespace, and has not been reported yet. One pod stands for its workload. */
  async newsOf(namespace: string, now: number): Promise<string[]> {
    const base = `/api/v1/namespaces/${namespace}`;
    const pods = (await this.get(`${base}/pods`)) as V1PodList;
    const refused = (await this.get(`${base}/events?fieldSelector=reason=FailedCreate`)) as { items: CoreV1Event[] };
    const news: string[] = [];
    for (const pod of pods.items) {
      const trouble = troubleOf(pod, now);
      const isOldFailure = pod.status?.phase === "Failed" && msOf(pod.metadata?.creationTimestamp) < this.began;
      // It has started, and its node has died since.
      const isOnDeadNode = pod.status?.phase === "Running" && !trouble?.container;
      if (!trouble?.isStuck || isOldFailure || isOnDeadNode) continue;
      // A pod that was only slow is reported again once it fails.
      const { state, lastState } = trouble.container ?? {};
      const stage = (state?.terminated ?? lastState?.terminated) ? "ended" : (state?.waiting?.reason ?? "");
      const key = [pod.metadata?.ownerReferences?.[0]?.uid ?? pod.metadata?.uid, trouble.container?.name, stage].join();
      if (this.told.has(key)) continue;
      news.push(await explain(await this.client(), pod, trouble));
      this.told.add(key);
    }
    for (const event of refused.items) {
      const { kind = "", name = "", uid = "" } = event.involvedObject;
      if ((event.count ?? 1) < REFUSALS || timeOf(event) < this.began || this.told.has(uid)) continue;
      news.push(`${kind} ${namespace}/${name} cannot make its pods: ${event.message ?? ""}`);
      this.told.add(uid);
    }
    return news;
  }
}
