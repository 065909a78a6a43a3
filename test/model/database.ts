/** The app and its database, as far as a load goes. Its Jobs do what components/clawmanager/scripts/dump-database.sh does. */
import type { V1ConfigMap } from "@kubernetes/client-node";
import { PermanentError } from "../../operations/base/wait";
import type { Kube } from "../../operations/kubernetes/client";
import type { OneJob } from "../../operations/kubernetes/job";

export const HALF_LOADED = "half loaded";

const VARIABLES = ["DUMP_REASON", "DUMP_ID", "LOAD_MODE", "LOAD_TOKEN"];
export const TEMPLATE = { spec: { containers: [{ name: "task", env: VARIABLES.map((name) => ({ name })) }] } };

export class Database {
  content = "today's";
  replicas = 3;
  record?: V1ConfigMap;
  /** What each holds, by its id. One that is `HALF_LOADED` breaks off in the middle. */
  readonly dumps = new Map([
    ["good", "last week's"],
    ["broken", HALF_LOADED],
  ]);
  bucketIsUp = true;
  /** The process is killed after this many more calls. The last of them still takes effect. */
  callsLeft = Infinity;
  private readonly finished = new Set<string>();

  private call =
    <Args, T>(act: (args: Args) => T) =>
    async (args: Args): Promise<T> => {
      const result = this.callsLeft-- > 0 ? await act(args) : undefined;
      if (this.callsLeft <= 0) throw new Error("killed");
      return result as T;
    };

  private held(): V1ConfigMap {
    if (!this.record) throw Object.assign(new Error("not found"), { code: 404 });
    return this.record;
  }

  readonly kube = {
    core: {
      readNamespacedConfigMap: this.call(() => this.held()),
      createNamespacedConfigMap: this.call(({ body }: { body: V1ConfigMap }) => (this.record = body)),
      patchNamespacedConfigMap: this.call(({ body }: { body: V1ConfigMap }) => Object.assign(this.held(), body)),
      deleteNamespacedConfigMap: this.call(() => delete this.record),
      readNamespace: () => Promise.resolve({}),
      createNamespacedSecret: this.call(() => ({})),
      deleteNamespacedSecret: this.call(() => ({})),
      listNamespacedPod: () => Promise.resolve({ items: [] }),
    },
    apps: {
      readNamespacedDeployment: this.call(() => ({ spec: { replicas: this.replicas } })),
      patchNamespacedDeploymentScale: this.call(({ body }: { body: { spec: { replicas: number } } }) => {
        if (body.spec.replicas > 0 && this.content === HALF_LOADED) throw new RangeError("the app met half a database");
        this.replicas = body.spec.replicas;
      }),
    },
    batch: {
      readNamespacedCronJob: this.call(() => ({ spec: { jobTemplate: { spec: { template: TEMPLATE } } } })),
    },
  } as unknown as Kube;

  readonly runJob = this.call(({ template }: OneJob): string => {
    const [reason, id = "", mode, token = ""] = template.spec?.containers[0]?.env?.map(({ value }) => value) ?? [];
    return reason ? this.dump(reason) : this.load(id, mode === "replace", token);
  });

  private dump(reason: string): string {
    if (this.content === HALF_LOADED) return "skipped: a load into the database has not finished";
    if (!this.bucketIsUp) throw new PermanentError("Cannot write to the bucket");
    const id = `${this.dumps.size}-${reason}`;
    this.dumps.set(id, this.content);
    return id;
  }

  private load(id: string, replaces: boolean, token: string): string {
    if (this.finished.has(token)) return "skipped: this load has been done before";
    if (!replaces && this.content !== HALF_LOADED) return "skipped: the database has tables";
    const content = this.bucketIsUp ? this.dumps.get(id) : undefined;
    if (content === undefined) throw new PermanentError(`Cannot read dump ${id}`);
    this.content = content;
    if (content === HALF_LOADED) throw new PermanentError(`Loading dump ${id} failed`);
    this.finished.add(token);
    return id;
  }
}
