/** A stack as Hetzner and its cluster have it after an `up`, made of what the program declares. */
import { ConfigError } from "../../config/values/problems";
import { judgeEdits, type GuardInputs } from "../../operations/checks/guard.step";
import { asHostNode, hostRevision } from "../../plan/boot/host-files";
import { emptyProject, type HetznerProject } from "../../plan/fleet/project";
import { settingsPatch } from "../../plan/kubernetes/node-settings";
import { EMPTY_CLUSTER, type LiveCluster } from "../../plan/live/cluster";
import { factsOf } from "../../plan/live/facts-of";
import { parseLonghorn } from "../../plan/live/longhorn";
import { LABELS } from "../../plan/names/labels";
import { declaredBy, ofKind, planOf, type Settings } from "./stack";

export interface Deployed {
  project: HetznerProject;
  seen: LiveCluster | undefined;
  /** The guard's inputs in the state. */
  olds: GuardInputs;
}

export async function deployed(settings: Settings): Promise<Deployed & { seen: LiveCluster }> {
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
    ...EMPTY_CLUSTER,
    nodes,
    claims: objects("PersistentVolumeClaim"),
    deployments: objects("Deployment"),
    bootstrap: { ...bootstrap, status: { succeeded: 1 } },
    classes: objects("StorageClass"),
    longhorn: longhorn.version,
    replicas: parseLonghorn("replicas", { items: replicas }),
  } as unknown as LiveCluster;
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
