/** A stack as Hetzner and its cluster have it after an `up`, made of what the program declares. */
import { settingsPatch } from "../../components/cluster/node-settings";
import { judgeEdits, type GuardInputs } from "../../components/guard/guard.step";
import { factsOf } from "../../components/live/facts";
import { NOTHING, type Seen } from "../../components/live/survey";
import { parseLonghorn } from "../../components/longhorn/objects";
import { ConfigError } from "../../config/problems";
import { asHostNode, hostRevision } from "../../plan/boot/host-files";
import { LABELS } from "../../plan/labels";
import { emptyProject, type Project } from "../../plan/project";
import { declaredBy, ofKind, planOf, type Settings } from "./stack";

export interface Deployed {
  project: Project;
  seen: Seen | undefined;
  /** The guard's inputs in the state. */
  olds: GuardInputs;
}

export async function deployed(settings: Settings): Promise<Deployed & { seen: Seen }> {
  const { fleet, boot, longhorn, invariants } = planOf(settings);
  const declared = await declaredBy(settings);
  const objects = (kind: string) => ofKind(declared, kind).map(({ inputs }) => inputs);
  const nodes = fleet.nodes.map((node) => {
    const { metadata, spec } = settingsPatch({}, "1", { ...node, ...node.actions });
    const labels = {
      ...node.labels,
      [LABELS.revision]: hostRevision(boot.host, asHostNode(node)),
      ...(node.role === "server" && { "node-role.kubernetes.io/etcd": "true" }),
    };
    return {
      metadata: { ...metadata, name: node.name, labels },
      spec,
      status: { nodeInfo: { kubeletVersion: boot.host.k3s } },
    };
  });
  const replicas = fleet.nodes.flatMap(({ name, storage }) =>
    storage ? { metadata: { name }, spec: { nodeID: name } } : [],
  );
  const bootstrap = ofKind(declared, "Job").find(({ name }) => name === "clawmanager-bootstrap")?.inputs;
  const seen = {
    ...NOTHING,
    nodes,
    claims: objects("PersistentVolumeClaim"),
    deployments: objects("Deployment"),
    bootstrap: { ...bootstrap, status: { succeeded: 1 } },
    classes: objects("StorageClass"),
    longhorn: longhorn.version,
    replicas: parseLonghorn("replicas", { items: replicas }),
  } as unknown as Seen;
  const servers = fleet.nodes.map(({ name, serverLabels }, id) => ({ id, name, labels: serverLabels }));
  const live = {
    servers,
    objects: [],
    founded: true,
    balancerLocation: fleet.balancers.location,
    apiAddress: "192.0.2.1",
  };
  return { project: { ...emptyProject(), fleet: live }, seen, olds: { invariants } };
}

/** What the plan or the guard says against these settings, or "". */
export function refusalOf(settings: Settings, { project, seen, olds }: Deployed): string {
  try {
    const live = factsOf(
      seen,
      project.fleet.servers.map(({ name }) => name),
    );
    return judgeEdits(olds, { invariants: planOf(settings, project).invariants, live }) ?? "";
  } catch (error) {
    if (error instanceof ConfigError) return error.message;
    throw error;
  }
}

/** As `pulumi config set --path` would leave them. `undefined` removes a key. */
export function edited(settings: Settings, changes: Settings): Settings {
  const result = structuredClone(settings);
  for (const [dotted, value] of Object.entries(changes)) {
    const path = dotted.split(".");
    const last = path.pop() ?? "";
    const map = path.reduce((outer, key) => (outer[key] ??= {}) as Settings, result);
    if (value === undefined) Reflect.deleteProperty(map, last);
    else map[last] = structuredClone(value);
  }
  return result;
}
