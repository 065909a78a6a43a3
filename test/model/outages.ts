/** Watches which nodes a run has out of service together, and notes as harm what the stack file does not allow. */
import { isLeaving } from "../../plan/kubernetes/quorum";
import { HOST_UPDATE } from "../../plan/names/cluster";
import { LABELS } from "../../plan/names/labels";
import type { Planned } from "./edits";
import type { Node, World } from "./world";

interface Outage {
  node: string;
  /** What is done, and to which pool. */
  task: string;
  limit: number;
  hasFailed: boolean;
}

const isCordoned = (node?: Node): boolean => node?.spec?.unschedulable === true && isLeaving(node);

export class Outages {
  /** The most nodes that the last run has had out together. */
  most = 0;
  private limits = new Map<string, number>();
  /** By the name of the Job that updates a node, or of the node that is being emptied. */
  private known = new Map<string, Outage>();
  private ended = new Set<string>();
  /** The nodes that an earlier run has cordoned. An undo that was killed may have put them back into the balancers. */
  private cordoned: string[] = [];
  private proven = new Set<string>();

  constructor(private readonly world: World) {}

  beginRun({ config, invariants }: Planned): void {
    const limits = Object.entries(config.nodePools).map(([pool, { count, maxUnavailable = 1 }]) => {
      const others = [...this.world.servers.values()].filter(
        ({ name, nodeLabels }) => nodeLabels[LABELS.pool] === pool && !(name in invariants.nodes),
      );
      const share = (parseFloat(String(maxUnavailable)) / 100) * Math.max(count, others.length);
      return [pool, typeof maxUnavailable === "number" ? maxUnavailable : share] as const;
    });
    Object.assign(this, { most: 0, limits: new Map(limits), proven: new Set() });
    // The update of a run that was killed ends by itself, but a node that it was emptying stays out until it is deleted.
    const { jobs, nodes } = this.world;
    this.ended = new Set(jobs.keys());
    this.cordoned = [...nodes.keys()].filter((name) => isCordoned(nodes.get(name)));
    this.known = this.current();
  }

  private current(): Map<string, Outage> {
    const { jobs, servers, nodes } = this.world;
    const all = new Map<string, Outage>();
    const add = (key: string, what: string, node: string, hasFailed = false) => {
      const labels = nodes.get(node)?.metadata.labels;
      if (!labels) return;
      const pool = labels[LABELS.pool] ?? "";
      const hasData = LABELS.storage in labels || servers.get(node)?.isPlane;
      // A pool that is gone from the file leaves at the limit that it last had.
      all.set(key, { node, task: `${what} ${pool}`, limit: hasData ? 1 : (this.limits.get(pool) ?? 100), hasFailed });
    };
    for (const [name, { metadata, spec, status }] of jobs) {
      if (metadata?.labels?.app === HOST_UPDATE && !this.ended.has(name))
        add(name, "update", spec?.template.spec?.nodeName ?? "", Boolean(status?.failed));
    }
    for (const { name, labels } of servers.values()) {
      // Config may have cordoned a node that only waits for its turn.
      const hasBegun = LABELS.leaving in labels || this.cordoned.includes(name);
      if (hasBegun && isCordoned(nodes.get(name))) add(name, "remove", name);
    }
    return all;
  }

  /** Call after every write. */
  check(): void {
    const [before, now] = [this.known, this.current()];
    this.known = now;
    for (const [key, { node, task, hasFailed }] of before) {
      const isDone = task.startsWith("update") ? !hasFailed : !this.world.nodes.has(node);
      if (!now.has(key) && isDone) this.proven.add(task);
    }
    for (const [key, { node, task }] of now) {
      if (before.has(key)) continue;
      const out = [...now.values()].filter((one) => one.task.split(" ")[0] === task.split(" ")[0]);
      this.most = Math.max(this.most, out.length);
      if (out.length === 1) continue;
      if (out.some((one) => one.task !== task || out.length > one.limit))
        this.world.harm.push(`too many nodes were out: ${out.map((one) => one.node).join(", ")}`);
      else if (!this.proven.has(task)) this.world.harm.push(`${node} was begun before any node had proved the change`);
    }
  }
}
