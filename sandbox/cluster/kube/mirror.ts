import { setTimeout as sleep } from "node:timers/promises";
import { type ApiConnection, pathOf } from "./http";
import type { Kind, Stored } from "./kinds";

export type Change<T = unknown> = (before: Stored<T> | undefined, after: Stored<T> | undefined) => void;

const keyOf = (name: string, namespace = "") => `${namespace}/${name}`;
const versionOf = (object: Stored) => Number(object.metadata.resourceVersion);

/** A copy of all objects of one kind, kept current by a watch. */
export class Mirror {
  synced = false;
  private readonly objects = new Map<string, Stored>();
  private version = 0;
  private stopped = false;

  constructor(
    private readonly api: ApiConnection,
    private readonly kind: Kind,
    private readonly onChange: Change,
    private readonly onSynced: () => void,
  ) {
    void this.follow();
  }

  list(): Stored[] {
    return [...this.objects.values()];
  }

  get(name: string, namespace?: string): Stored | undefined {
    return this.objects.get(keyOf(name, namespace));
  }

  /** Takes in the reply to a write ahead of the watch, so that no controller acts twice on an outdated copy. */
  wrote(object: Stored): void {
    if (versionOf(object) > this.version) this.put(object);
  }

  stop(): void {
    this.stopped = true;
  }

  private async follow(): Promise<void> {
    while (!this.stopped) {
      try {
        await this.relist();
        await this.api.watch(`${pathOf(this.kind)}?watch=true&resourceVersion=${this.version}`, (event) => {
          this.receive(event as { type: string; object: Stored });
        });
      } catch {
        // A broken watch is routine: the next list catches up.
      }
      await sleep(200, undefined, { ref: false });
    }
  }

  private async relist(): Promise<void> {
    const list = (await this.api.request("GET", pathOf(this.kind))) as Stored<{ items: Stored[] }>;
    const listed = new Set(list.items.map((item) => item.metadata.uid));
    this.version = versionOf(list);
    for (const object of this.list()) {
      if (!listed.has(object.metadata.uid) && versionOf(object) <= this.version) this.drop(object);
    }
    for (const item of list.items) this.put(item);
    this.synced = true;
    this.onSynced();
  }

  private receive({ type, object }: { type: string; object: Stored }): void {
    if (type === "ERROR" || this.stopped) return;
    this.version = versionOf(object);
    if (type === "DELETED") this.drop(object);
    else this.put(object);
  }

  private put(object: Stored): void {
    const { name, namespace, uid } = object.metadata;
    const known = this.get(name, namespace);
    if (known && versionOf(known) >= versionOf(object)) return;
    if (known && known.metadata.uid !== uid) this.drop(known);
    const before = this.get(name, namespace);
    this.objects.set(keyOf(name, namespace), object);
    this.onChange(before, object);
  }

  private drop(object: Stored): void {
    const { name, namespace, uid } = object.metadata;
    if (this.get(name, namespace)?.metadata.uid !== uid) return;
    this.objects.delete(keyOf(name, namespace));
    this.onChange(object, undefined);
  }
}
