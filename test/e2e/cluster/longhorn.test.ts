import { expect } from "chai";
import { stringify } from "yaml";
import { Claim, ConfigMap, Deployment, Event, Node, Pod, StorageClass } from "../../../sandbox/cluster/kube/kinds";
import { isReady, workload } from "../../../sandbox/cluster/kube/objects";
import {
  BackupTarget,
  LonghornNode,
  namespace,
  Replica,
  Setting,
  Volume,
} from "../../../sandbox/cluster/longhorn/kinds";
import { isHealthy } from "../../../sandbox/cluster/longhorn/placement";
import { referencePath } from "../reference";
import { Bench, eventually } from "./bench";

describe("the sandbox's Longhorn, under the upstream manifest", () => {
  let bench: Bench;
  const diskLabel = "node.longhorn.io/create-default-disk";

  async function apply(version: string): Promise<void> {
    const manifest = referencePath(`longhorn-${version}.yaml`);
    const applied = await bench.kubectl(["apply", "--server-side", "--force-conflicts", "-f", manifest]);
    expect(applied.code, applied.stderr).to.equal(0);
  }

  const editConfigMap = (name: string, key: string, content: object) =>
    bench.patch(ConfigMap, name, { data: { [key]: stringify(content) } }, namespace);
  const phase = async () => (await bench.get(Claim, "data")).status?.phase;
  const volume = async () => bench.get(Volume, (await bench.get(Claim, "data")).spec?.volumeName ?? "", namespace);
  const complaintIs = (text: string) =>
    eventually(async () => expect((await bench.list(Event)).map(({ message }) => message).join()).to.include(text));
  const replicasAreOn = (...nodes: string[]) =>
    eventually(async () => {
      const replicas = await bench.list(Replica, namespace);
      expect(replicas.map((replica) => isHealthy(replica) && replica.spec.nodeID)).to.have.members(nodes);
    });

  before(async () => {
    bench = await Bench.start();
    // No node can run Longhorn until the settings are in place.
    await bench.addNode("cp", { role: "founder", config: { "node-taint": ["dedicated=cp:NoSchedule"] } });
    await bench.nodesAreReady("cp");
    await apply("v1.12.0");
    await editConfigMap("longhorn-default-setting", "default-setting.yaml", {
      "create-default-disk-labeled-nodes": "true",
      "node-down-pod-deletion-policy": "delete-both-statefulset-and-deployment-pod",
      "system-managed-components-node-selector": "csi:yes",
    });
    for (const name of ["a", "b"])
      await bench.addNode(name, { role: "agent", config: { "node-label": `${diskLabel}=true` } });
    for (const name of ["c", "d"]) await bench.addNode(name, { role: "agent" });
  });

  after(() => bench.stop());

  afterEach(() => expect(bench.clusters.incidents.splice(0)).to.deep.equal([]));

  it("binds no claim before the CSI driver runs", async () => {
    const spec = {
      storageClassName: "longhorn",
      accessModes: ["ReadWriteOnce"],
      resources: { requests: { storage: "10Gi" } },
    };
    await bench.create(Claim, { metadata: { name: "data" }, spec });
    await complaintIs("Waiting for a volume to be created");
    await eventually(() => bench.get(Deployment, "csi-provisioner", namespace));
    expect(await phase()).to.equal("Pending");
    expect((await bench.list(Event)).map(({ source }) => source?.component)).not.to.include("driver.longhorn.io");
  });

  it("binds no claim while there are fewer storage nodes than replicas", async () => {
    for (const name of ["a", "b", "c"]) await bench.patch(Node, name, { metadata: { labels: { csi: "yes" } } });
    await complaintIs("3 replicas need as many storage nodes with room; there are 2");
    expect(await phase()).to.equal("Pending");

    await bench.patch(Node, "c", { metadata: { labels: { [diskLabel]: "true" } } });
    await eventually(async () => expect(await phase()).to.equal("Bound"));
    await replicasAreOn("a", "b", "c");
    expect((await volume()).metadata.finalizers).to.deep.equal(["longhorn.io"]);
  });

  it("mounts a single-writer volume on one node at a time, and only through the CSI plugin", async () => {
    const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "data" } }];
    const spec = { volumes, containers: [{ name: "main", image: "db:1" }] };
    const start = (nodeName: string) =>
      bench.create(Pod, { metadata: { name: nodeName }, spec: { ...spec, nodeName } });
    const says = (name: string, text: string) =>
      eventually(async () => expect((await bench.get(Pod, name)).status?.message).to.include(text));

    await start("a");
    await eventually(async () =>
      expect((await volume()).status).to.include({ state: "attached", robustness: "healthy" }),
    );
    await Promise.all(["b", "d"].map(start));
    await says("b", "pod a holds it on node a");
    await says("d", "the CSI plugin does not run on node d");
    for (const name of ["d", "a"]) await bench.remove(Pod, name);
    await eventually(async () => expect(isReady(await bench.get(Pod, "b"))).to.equal(true));
    await bench.remove(Pod, "b");
  });

  it("follows edits to its ConfigMaps", async () => {
    const parameters = { numberOfReplicas: "2" };
    const edited = {
      metadata: { name: "longhorn" },
      provisioner: "driver.longhorn.io",
      allowVolumeExpansion: true,
      parameters,
    };
    await editConfigMap("longhorn-storageclass", "storageclass.yaml", edited);
    await editConfigMap("longhorn-default-resource", "default-resource.yaml", { "backup-target": "s3://claw@fsn1/" });
    await eventually(async () => {
      expect((await bench.get(StorageClass, "longhorn")).parameters).to.deep.equal(parameters);
      expect(await bench.get(BackupTarget, "default", namespace)).to.nested.include({
        "spec.backupTargetURL": "s3://claw@fsn1/",
      });
    });
  });

  it("expands a claim as far as the disks allow, also after an upgrade", async () => {
    await apply("v1.12.1");
    const grow = (storage: string) => bench.patch(Claim, "data", { spec: { resources: { requests: { storage } } } });
    await eventually(() => grow("20Gi"));
    await eventually(async () => expect((await bench.get(Claim, "data")).status?.capacity?.storage).to.equal("20Gi"));
    await eventually(() => grow("60Gi"));
    await complaintIs("has no room");
    expect((await volume()).spec.size).to.equal(String(20 * 2 ** 30));
  });

  it("records its version, and starts no manager of an older one", async () => {
    const version = async () => (await bench.get(Setting, "current-longhorn-version", namespace)).value;
    const managers = async () =>
      (await bench.list(Pod, namespace)).filter(({ metadata }) => metadata.labels?.app === "longhorn-manager");
    await eventually(async () => expect(await version()).to.equal("v1.12.1"));
    await apply("v1.12.0");
    await eventually(async () => {
      const messages = (await managers()).map((pod) => !isReady(pod) && pod.status?.message);
      expect(messages).to.deep.equal(Array(4).fill("Longhorn does not go from v1.12.1 to v1.12.0"));
    });
    expect(await version()).to.equal("v1.12.1");
    await apply("v1.12.1");
    await eventually(async () => expect((await managers()).filter(isReady)).to.have.length(4));
  });

  it("evicts a replica only once another node has taken its place, and then lets the node go", async () => {
    await bench.patch(LonghornNode, "c", { spec: { allowScheduling: false, evictionRequested: true } }, namespace);
    await bench.patch(Node, "d", { metadata: { labels: { [diskLabel]: "true" } } });
    await replicasAreOn("a", "b", "d");
    const moves = bench.clusters.events.filter(({ kind }) => kind.startsWith("replica")).slice(-2);
    expect(moves.map(({ kind, name }) => `${kind} ${name}`)).to.deep.equal(["replica-added d", "replica-removed c"]);

    await bench.remove(Node, "c");
    await eventually(async () => expect(await bench.list(LonghornNode, namespace)).to.have.length(3));
  });

  it("fails a pod over from a dead node, and rebuilds its replica when there is a node for it", async () => {
    const pod = {
      volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }],
      containers: [{ name: "main", image: "db:1" }],
      nodeSelector: { csi: "yes" },
      tolerations: [{ key: "node.kubernetes.io/unreachable", effect: "NoExecute", tolerationSeconds: 0 }],
    };
    await bench.create(
      Deployment,
      workload({ name: "db", namespace: "default", labels: { app: "db" }, replicas: 1, pod }),
    );
    const runsOn = async () => (await bench.list(Pod)).filter(isReady).map(({ spec }) => spec?.nodeName);
    await eventually(async () => expect(await runsOn()).to.have.length(1));
    const [dead, survivor] = (await runsOn())[0] === "a" ? ["a", "b"] : ["b", "a"];

    await bench.serverAction(dead, "poweroff");
    await eventually(async () => expect(await runsOn()).to.deep.equal([survivor]));
    await eventually(async () => expect((await volume()).status?.robustness).to.equal("degraded"));
    await bench.addNode("e", { role: "agent", config: { "node-label": `${diskLabel}=true` } });
    await replicasAreOn(survivor, "d", "e");
    await bench.serverAction(dead, "poweron");
  });

  it("records the loss of the last replica, and not that of a spare one", async () => {
    await bench.patch(Volume, (await volume()).metadata.name, { spec: { numberOfReplicas: 1 } }, namespace);
    for (const { metadata, spec } of await bench.list(Replica, namespace)) {
      if (["d", "e"].includes(spec.nodeID)) await bench.remove(Replica, metadata.name, namespace);
    }
    await eventually(async () => expect(await bench.list(Replica, namespace)).to.have.length(1));
    expect(bench.incidentKinds()).to.deep.equal([]);

    const [last] = await bench.list(Replica, namespace);
    await bench.deleteServer(last?.spec.nodeID ?? "");
    expect(bench.incidentKinds()).to.deep.equal(["deleted-undrained", "last-replica-deleted"]);
    await eventually(async () => expect((await volume()).status?.robustness).to.equal("faulted"));
    await bench.remove(Node, last?.spec.nodeID ?? "");
  });

  it("deletes a volume with its claim", async () => {
    await bench.remove(Deployment, "db");
    await bench.remove(Claim, "data");
    await eventually(async () => expect(await bench.list(Volume, namespace)).to.deep.equal([]));
    expect(await bench.list(Replica, namespace)).to.deep.equal([]);
  });
});
