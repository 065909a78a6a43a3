import { crdName } from "./crd";
import { type ApiConnection, ApiError, pathOf } from "./http";
import { Crd, type Kind, type Stored } from "./kinds";
import { type Change, Mirror } from "./mirror";
import { contains, holds } from "./objects";

/** The cluster's objects as last seen. */
export interface Objects {
  list<T>(kind: Kind<T>): Stored<T>[];
  get<T>(kind: Kind<T>, name: string, namespace?: string): Stored<T> | undefined;
}

export type Manifest = { metadata: { name: string; namespace?: string } & Record<string, unknown> } & Record<
  string,
  unknown
>;
export type Request = (method: string, path: string, body?: object) => Promise<unknown>;
type Patch = { metadata?: object } & Record<string, unknown>;

/** Reads from mirrors and writes to the API server, for the simulated controllers. */
export class Kube implements Objects {
  private readonly mirrors = new Map<Kind, Mirror>();
  private readonly observers: { kind?: Kind; onChange: (kind: Kind, ...change: Parameters<Change>) => void }[] = [];
  private readonly created = new Set<string>();

  constructor(
    private readonly api: ApiConnection,
    private readonly kinds: { builtIn: Kind[]; custom: Kind[] },
    private readonly onNews: () => void,
  ) {
    for (const kind of kinds.builtIn) this.mirror(kind);
    this.observe(Crd, () => this.followCustomKinds());
  }

  /** Whether these kinds exist and have been read; by default, the built-in ones. */
  serves(kinds = this.kinds.builtIn): boolean {
    return kinds.every((kind) => this.mirrors.get(kind)?.synced);
  }

  list<T>(kind: Kind<T>): Stored<T>[] {
    return (this.mirrors.get(kind)?.list() ?? []) as Stored<T>[];
  }

  get<T>(kind: Kind<T>, name: string, namespace?: string): Stored<T> | undefined {
    return this.mirrors.get(kind)?.get(name, namespace) as Stored<T> | undefined;
  }

  observe<T>(kind: Kind<T>, onChange: Change<T>): void {
    this.observers.push({ kind, onChange: (_, before, after) => (onChange as Change)(before, after) });
  }

  /** Reports every later change to an object that the simulation itself created. */
  observeOwn(onChange: (kind: Kind, object: Stored) => void): void {
    this.observers.push({
      onChange: (kind, _, after) => {
        if (after && this.created.has(after.metadata.uid)) onChange(kind, after);
      },
    });
  }

  /** Creates the object unless one of that name exists. */
  async ensure(kind: Kind, manifest: Manifest): Promise<void> {
    const { name, namespace } = manifest.metadata;
    if (this.get(kind, name, namespace)) return;
    const body = { apiVersion: kind.apiVersion, kind: kind.kind, ...manifest };
    const object = await this.write(kind, "POST", pathOf(kind, { namespace }), body).catch(ignore(409));
    if (object) this.created.add(object.metadata.uid);
  }

  /** Merges the patch in, unless that would change nothing. It fails if the object has changed unseen. */
  async patch(kind: Kind, object: Stored, patch: Patch, subresource = ""): Promise<void> {
    const latest = this.get(kind, object.metadata.name, object.metadata.namespace);
    if (latest?.metadata.uid !== object.metadata.uid || contains(latest, patch)) return;
    const metadata = { ...patch.metadata, resourceVersion: latest.metadata.resourceVersion };
    await this.write(kind, "PATCH", pathOf(kind, object.metadata) + subresource, { ...patch, metadata });
  }

  async setStatus(kind: Kind, object: Stored, status: object): Promise<void> {
    await this.patch(kind, object, { status }, "/status");
  }

  /** Creates or patches an object of a kind that is not mirrored. */
  async upsert(kind: Kind, manifest: Manifest): Promise<void> {
    const patched = await this.write(kind, "PATCH", pathOf(kind, manifest.metadata), manifest).catch(ignore(404));
    if (!patched) await this.ensure(kind, manifest);
  }

  /** Deletes the object with no grace period. */
  async remove(kind: Kind, { metadata }: Stored): Promise<void> {
    if (metadata.deletionGracePeriodSeconds === 0) return;
    const options = { gracePeriodSeconds: 0, preconditions: { uid: metadata.uid } };
    await this.api.request("DELETE", pathOf(kind, metadata), options).catch(ignore(404));
  }

  /** Plain requests with the rights of a user. */
  as(user: string): Request {
    return (method, path, body) => this.api.request(method, path, body, user);
  }

  /** Whether RBAC lets a user do this. */
  async allows(user: string, resourceAttributes: object): Promise<boolean> {
    const review = { spec: { user, resourceAttributes } };
    const reply = await this.api.request("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", review);
    return (reply as { status: { allowed: boolean } }).status.allowed;
  }

  stop(): void {
    for (const mirror of this.mirrors.values()) mirror.stop();
    this.observers.length = 0;
    this.api.close();
  }

  private async write(kind: Kind, method: string, path: string, body: object): Promise<Stored> {
    const manager = kind.apiVersion.startsWith("longhorn.io/") ? "longhorn-manager" : "k3s";
    // Strict validation turns a field that the real CRD does not have into an error.
    const query = `?fieldManager=${manager}&fieldValidation=Strict`;
    const object = (await this.api.request(method, path + query, body)) as Stored;
    this.mirrors.get(kind)?.wrote(object);
    return object;
  }

  private mirror(kind: Kind): void {
    const onChange: Change = (before, after) => {
      for (const observer of this.observers) {
        if ((observer.kind ?? kind) === kind) observer.onChange(kind, before, after);
      }
      this.onNews();
    };
    this.mirrors.set(kind, new Mirror(this.api, kind, onChange, this.onNews));
  }

  private followCustomKinds(): void {
    for (const kind of this.kinds.custom) {
      if (holds(this.get(Crd, crdName(kind))?.status?.conditions, "Established")) {
        if (!this.mirrors.has(kind)) this.mirror(kind);
      } else {
        this.mirrors.get(kind)?.stop();
        this.mirrors.delete(kind);
      }
    }
  }
}

function ignore(status: number) {
  return (error: unknown): undefined => {
    if (!(error instanceof ApiError) || error.status !== status) throw error;
  };
}
