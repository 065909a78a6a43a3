import type { Kind, Stored } from "../../../sandbox/cluster/kube/kinds";
import type { Manifest } from "../../../sandbox/cluster/kube/kube";
import type { Change } from "../../../sandbox/cluster/kube/mirror";

/** A cluster's objects with no API server behind them. */
export class FakeObjects {
  private objects: { kind: Kind; object: Stored }[] = [];
  private readonly observers: { kind: Kind; onChange: Change }[] = [];
  private onOwnChange?: (kind: Kind, object: Stored) => void;

  list<T>(kind: Kind<T>): Stored<T>[] {
    return this.objects.filter((entry) => entry.kind === kind).map(({ object }) => object as Stored<T>);
  }

  get<T>(kind: Kind<T>, name: string, namespace?: string): Stored<T> | undefined {
    return this.list(kind).find(({ metadata }) => metadata.name === name && metadata.namespace === namespace);
  }

  observe<T>(kind: Kind<T>, onChange: Change<T>): void {
    this.observers.push({ kind, onChange: onChange as Change });
  }

  observeOwn(onChange: (kind: Kind, object: Stored) => void): void {
    this.onOwnChange = onChange;
  }

  /** Creates or replaces an object; `own` says that the simulation made it. */
  put<T>(kind: Kind<T>, manifest: Manifest, own = false): Stored<T> {
    const object = manifest as unknown as Stored<T>;
    this.change(kind, this.get(kind, object.metadata.name, object.metadata.namespace), object);
    if (own) this.onOwnChange?.(kind, object);
    return object;
  }

  remove(kind: Kind, name: string, namespace?: string): void {
    this.change(kind, this.get(kind, name, namespace), undefined);
  }

  private change(kind: Kind, before: Stored | undefined, after: Stored | undefined): void {
    this.objects = this.objects.filter(({ object }) => object !== before);
    if (after) this.objects.push({ kind, object: after });
    for (const observer of this.observers) if (observer.kind === kind) observer.onChange(before, after);
  }
}
