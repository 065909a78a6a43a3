import { expect } from "chai";
import { stringify } from "yaml";
import { Claim, ConfigMap, Deployment, Event, Node, Pod, StorageClass } from "../../../sandbox/cluster/kube/kinds";
import {
  BackupTarget,
  LonghornNode,
  namespace,
  Replica,
  Setting,
  Volume,
} from "../../../sandbox/cluster/kube/longhorn";
import { isReady, workload } from "../../../sandbox/cluster/kube/objects";
import { isHealthy } from "../../../sandbox/cluster/longhorn/placement";
import { referencePath } from "../reference";
import { eventually, Fixture } from "./support";

describe("the sandbox's Longhorn, under the upstream manifest", () => {
  let fixture: Fixture;
  const diskLabel = "node.longhorn.io/create-default-disk";

  async function apply(version: string): Promise<void> {
    const manifest = referencePath(`longhorn-${version}.yaml`);
    const applied = await fixture.kubectl(["apply", "--server-side", "--force-conflicts", "-f", manifest]);
    expect(applied.code, applied.stderr).to.equal(0);
  }

  const editConfigMap = (name: string, key: string, content: object) =>
    fixture.patch(ConfigMap, name, { data: { [key]: stringify(content) } }, namespace);
  const phase = async () => (await fixture.get(Claim, "data")).status?.phase;
  const volume = async () => fixture.get(Volume, (await fixture.get(Claim, "data")).spec?.volumeName ?? "", namespace);
  const complaintIs = (text: string) =>
    eventually(async () => expect((await fixture.list(Event)).map(({ message }) => message).join()).to.include(text));
  const replicasAreOn = (...nodes: string[]) =>
    eventually(async () => {
      const replicas = await fixture.list(Replica, namespace);
      expect(replicas.map((replica) => isHealthy(replica) && replica.spec.nodeID)).to.have.members(nodes);
    });

  before(async () => {
    fixture = await Fixture.start();
    // No node can run Longhorn until the settings are in place.
    await fixture.addNode("cp", { role: "founder", config: { "node-taint": ["dedicated=cp:NoSchedule"] } });
    await fixture.nodesAreReady("cp");
    await apply("v1.12.0");
    await editConfigMap("longhorn-default-setting", "default-setting.yaml", {
      "create-default-disk-labeled-nodes": "true",
      "node-down-pod-deletion-policy": "delete-both-statefulset-and-deployment-pod",
      "system-managed-components-node-selector": "csi:yes",
    });
    for (const name of ["a", "b"])
      await fixture.addNode(name, { role: "agent", config: { "node-label": `${diskLabel}=true` } });
    for (const name of ["c", "d"]) await fixture.addNode(name, { role: "agent" });
  });

  after(() => fixture.stop());

  afterEach(() => expect(fixture.clusters.incidents.splice(0)).to.deep.equal([]));

  it("binds no claim before the CSI driver runs", async () => {
    const spec = {
      storageClassName: "longhorn",
      accessModes: ["ReadWriteOnce"],
      resources: { requests: { storage: "10Gi" } },
    };
    await fixture.create(Claim, { metadata: { name: "data" }, spec });
    await complaintIs("Waiting for a volume to be created");
    await eventually(() => fixture.get(Deployment, "csi-provisioner", namespace));
    expect(await phase()).to.equal("Pending");
    expect((await fixture.list(Event)).map(({ source }) => source?.component)).not.to.include("driver.longhorn.io");
  });

  it("binds no claim while there are fewer storage nodes than replicas", async () => {
    for (const name of ["a", "b", "c"]) await fixture.patch(Node, name, { metadata: { labels: { csi: "yes" } } });
    await complaintIs("3 replicas need as many storage nodes with room; there are 2");
    expect(await phase()).to.equal("Pending");

    await fixture.patch(Node, "c", { metadata: { labels: { [diskLabel]: "true" } } });
    await eventually(async () => expect(await phase()).to.equal("Bound"));
    await replicasAreOn("a", "b", "c");
    expect((await volume()).metadata.finalizers).to.deep.equal(["longhorn.io"]);
  });

  it("mounts a single-writer volume on one node at a time, and only through the CSI plugin", async () => {
    const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "data" } }];
    const spec = { volumes, containers: [{ name: "main", image: "db:1" }] };
    const start = (nodeName: string) =>
      fixture.create(Pod, { metadata: { name: nodeName }, spec: { ...spec, nodeName } });
    const says = (name: string, text: string) =>
      eventually(async () => expect((await fixture.get(Pod, name)).status?.message).to.include(text));

    await start("a");
    await eventually(async () =>
      expect((await volume()).status).to.include({ state: "attached", robustness: "healthy" }),
    );
    await Promise.all(["b", "d"].map(start));
    await says("b", "pod a holds it on node a");
    await says("d", "the CSI plugin does not run on node d");
    for (const name of ["d", "a"]) await fixture.remove(Pod, name);
    await eventually(async () => expect(isReady(await fixture.get(Pod, "b"))).to.equal(true));
    await fixture.remove(Pod, "b");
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
      expect((await fixture.get(StorageClass, "longhorn")).parameters).to.deep.equal(parameters);
      expect(await fixture.get(BackupTarget, "default", namespace)).to.nested.include({
        "spec.backupTargetURL": "s3://claw@fsn1/",
      });
    });
  });

  it("expands a claim as far as the disks allow, also after an upgrade", async () => {
    await apply("v1.12.1");
    const grow = (storage: string) => fixture.patch(Claim, "data", { spec: { resources: { requests: { storage } } } });
    await eventually(() => grow("20Gi"));
    await eventually(async () => expect((await fixture.get(Claim, "data")).status?.capacity?.storage).to.equal("20Gi"));
    await eventually(() => grow("60Gi"));
    await complaintIs("has no room");
    expect((await volume()).spec.size).to.equal(String(20 * 2 ** 30));
  });

  it("records its version, and starts no manager of an older one", async () => {
    const version = async () => (await fixture.get(Setting, "current-longhorn-version", namespace)).value;
    const managers = async () =>
      (await fixture.list(Pod, namespace)).filter(({ metadata }) => metadata.labels?.app === "longhorn-manager");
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
    await fixture.patch(LonghornNode, "c", { spec: { allowScheduling: false, evictionRequested: true } }, namespace);
    await fixture.patch(Node, "d", { metadata: { labels: { [diskLabel]: "true" } } });
    await replicasAreOn("a", "b", "d");
    const moves = fixture.clusters.events.filter(({ kind }) => kind.startsWith("replica")).slice(-2);
    expect(moves.map(({ kind, name }) => `${kind} ${name}`)).to.deep.equal(["replica-added d", "replica-removed c"]);

    await fixture.remove(Node, "c");
    await eventually(async () => expect(await fixture.list(LonghornNode, namespace)).to.have.length(3));
  });

  it("fails a pod over from a dead node, and rebuilds its replica when there is a node for it", async () => {
    const pod = {
      volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }],
      containers: [{ name: "main", image: "db:1" }],
      nodeSelector: { csi: "yes" },
      tolerations: [{ key: "node.kubernetes.io/unreachable", effect: "NoExecute", tolerationSeconds: 0 }],
    };
    await fixture.create(
      Deployment,
      workload({ name: "db", namespace: "default", labels: { app: "db" }, replicas: 1, pod }),
    );
    const runsOn = async () => (await fixture.list(Pod)).filter(isReady).map(({ spec }) => spec?.nodeName);
    await eventually(async () => expect(await runsOn()).to.have.length(1));
    const [dead, survivor] = (await runsOn())[0] === "a" ? ["a", "b"] : ["b", "a"];

    await fixture.serverAction(dead, "poweroff");
    await eventually(async () => expect(await runsOn()).to.deep.equal([survivor]));
    await eventually(async () => expect((await volume()).status?.robustness).to.equal("degraded"));
    await fixture.addNode("e", { role: "agent", config: { "node-label": `${diskLabel}=true` } });
    await replicasAreOn(survivor, "d", "e");
    await fixture.serverAction(dead, "poweron");
  });

  it("records the loss of the last replica, and not that of a spare one", async () => {
    await fixture.patch(Volume, (await volume()).metadata.name, { spec: { numberOfReplicas: 1 } }, namespace);
    for (const { metadata, spec } of await fixture.list(Replica, namespace)) {
      if (["d", "e"].includes(spec.nodeID)) await fixture.remove(Replica, metadata.name, namespace);
    }
    await eventually(async () => expect(await fixture.list(Replica, namespace)).to.have.length(1));
    expect(fixture.incidentKinds()).to.deep.equal([]);

    const [last] = await fixture.list(Replica, namespace);
    await fixture.deleteServer(last?.spec.nodeID ?? "");
    expect(fixture.incidentKinds()).to.deep.equal(["deleted-undrained", "last-replica-deleted"]);
    await eventually(async () => expect((await volume()).status?.robustness).to.equal("faulted"));
    await fixture.remove(Node, last?.spec.nodeID ?? "");
  });

  it("deletes a volume with its claim", async () => {
    await fixture.remove(Deployment, "db");
    await fixture.remove(Claim, "data");
    await eventually(async () => expect(await fixture.list(Volume, namespace)).to.deep.equal([]));
    expect(await fixture.list(Replica, namespace)).to.deep.equal([]);
  });
});
