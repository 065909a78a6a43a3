import { expect } from "chai";
import { Node, Pod, StorageClass } from "../../../sandbox/cluster/kube/kinds";
import { namespace, Replica, Volume } from "../../../sandbox/cluster/kube/longhorn";
import { Journal } from "../../../sandbox/cluster/model/journal";
import { Watcher } from "../../../sandbox/cluster/watcher";
import { FakeObjects } from "./objects";

describe("the sandbox's watcher", () => {
  let objects: FakeObjects;
  let hosts: Map<string, { live: boolean }>;
  let journal: Journal;
  let watcher: Watcher;

  const incidents = () => journal.incidents.map(({ kind }) => kind);
  const cordon = (name: string) => objects.put(Node, { metadata: { name }, spec: { unschedulable: true } });
  const run = (nodeName: string, kind: string, status = {}) =>
    objects.put(Pod, {
      metadata: { name: `${kind}-${nodeName}`, ownerReferences: [{ kind, controller: true }] },
      spec: { nodeName },
      status,
    });
  const evictFrom = (name: string) =>
    run(name, "ReplicaSet", { conditions: [{ type: "DisruptionTarget", status: "True" }] });
  const replicaOn = (name: string, state = {}) => {
    const spec = { volumeName: "v", nodeID: name, diskID: name, healthyAt: "t0", failedAt: "", ...state };
    objects.put(Replica, { metadata: { name, namespace }, spec });
  };
  const retire = (name: string) => {
    objects.remove(Node, name);
    watcher.diskLost({ name, diskId: name }, "deleted");
  };

  beforeEach(() => {
    objects = new FakeObjects();
    hosts = new Map(["a", "b", "c"].map((name) => [name, { live: true }]));
    journal = new Journal();
    watcher = new Watcher(objects, hosts, journal);
    for (const name of hosts.keys()) objects.put(Node, { metadata: { name } });
    objects.put(Volume, { metadata: { name: "v", namespace } });
  });

  it("accepts nodes that are cordoned together and leave one at a time", () => {
    for (const name of ["a", "b"]) cordon(name);
    for (const name of ["a", "b"]) {
      run(name, "DaemonSet");
      objects.remove(Pod, evictFrom(name).metadata.name);
      retire(name);
    }
    expect(incidents()).to.deep.equal([]);
  });

  it("records a server deleted before its Node", () => {
    watcher.diskLost({ name: "a", diskId: "a" }, "deleted");
    expect(incidents()).to.deep.equal(["deleted-undrained"]);
  });

  it("accepts that the autoscaler deletes several servers, but only those that it has tainted and emptied", () => {
    const spec = { providerID: "hcloud://1", taints: [{ key: "ToBeDeletedByClusterAutoscaler" }] };
    const scaleAway = (name: string) => {
      objects.put(Node, { metadata: { name }, spec });
      watcher.diskLost({ name, diskId: name }, "deleted");
      hosts.set(name, { live: false });
      watcher.checkPower();
    };
    for (const name of ["a", "b"]) scaleAway(name);
    expect(incidents()).to.deep.equal([]);
    run("c", "ReplicaSet");
    scaleAway("c");
    expect(incidents()).to.deep.equal(["deleted-undrained"]);
  });

  it("records a Node deleted under its pods, unless its server was dead", () => {
    for (const name of ["a", "b"]) run(name, "ReplicaSet");
    hosts.set("a", { live: false });
    retire("a");
    expect(incidents()).to.deep.equal([]);
    retire("b");
    expect(incidents()).to.deep.equal(["deleted-undrained"]);
  });

  it("records a cordoned node that is powered off under its pods, unless it comes back", () => {
    const power = (name: string, live: boolean) => {
      hosts.set(name, { live });
      watcher.checkPower();
    };
    for (const name of ["a", "b"]) run(name, "ReplicaSet");
    cordon("a");
    for (const live of [false, true]) power("a", live);
    objects.put(Node, { metadata: { name: "a" } });
    power("a", false);
    retire("a");
    expect(incidents()).to.deep.equal([]);
    cordon("b");
    power("b", false);
    retire("b");
    expect(incidents()).to.deep.equal(["deleted-undrained"]);
  });

  it("lets the server of a dead node go before its Node, once only its own and terminating pods are left", () => {
    for (const name of ["a", "b"]) hosts.set(name, { live: false });
    for (const kind of ["DaemonSet", "InstanceManager"]) run("a", kind);
    objects.put(Pod, { metadata: { name: "stuck", deletionTimestamp: "t1" }, spec: { nodeName: "a" } });
    watcher.diskLost({ name: "a", diskId: "a" }, "deleted");
    expect(incidents()).to.deep.equal([]);
    run("b", "ReplicaSet");
    watcher.diskLost({ name: "b", diskId: "b" }, "deleted");
    expect(incidents()).to.deep.equal(["deleted-undrained"]);
  });

  it("records a drain while another node is dead", () => {
    hosts.set("a", { live: false });
    cordon("b");
    expect(incidents()).to.deep.equal([]);
    evictFrom("b");
    expect(incidents()).to.deep.equal(["two-nodes-down"]);
  });

  it("lets as many nodes be down as a test allows, if all of them match", () => {
    journal.allowedDown.push({ nodes: /a|b/, count: 2 }, { nodes: /./, count: 1 });
    for (const name of ["a", "b", "c"]) cordon(name);
    for (const name of ["a", "b"]) evictFrom(name);
    expect(incidents()).to.deep.equal([]);
    evictFrom("c");
    expect(incidents()).to.deep.equal(["two-nodes-down"]);
  });

  it("records the loss of the last healthy replica, though another is being rebuilt", () => {
    for (const name of ["a", "b"]) replicaOn(name);
    replicaOn("c", { healthyAt: "" });
    retire("a");
    expect(incidents()).to.deep.equal([]);
    objects.remove(Replica, "b", namespace);
    expect(incidents()).to.deep.equal(["last-replica-deleted"]);
  });

  it("counts the replica that failed last as the volume's data", () => {
    replicaOn("a", { failedAt: "t1" });
    replicaOn("b", { failedAt: "t2" });
    retire("a");
    expect(incidents()).to.deep.equal([]);
    retire("b");
    expect(incidents()).to.deep.equal(["last-replica-deleted"]);
  });

  it("lets the replicas of a deleted volume go", () => {
    replicaOn("a");
    objects.put(Volume, { metadata: { name: "v", namespace, deletionTimestamp: "t1" } });
    objects.remove(Replica, "a", namespace);
    expect(incidents()).to.deep.equal([]);
  });

  it("records Pulumi, and no other manager, on an object that the cluster made", () => {
    const managedBy = (manager: string) =>
      objects.put(StorageClass, { metadata: { name: "longhorn", managedFields: [{ manager }] } }, true);
    managedBy("kubectl-edit");
    expect(incidents()).to.deep.equal([]);
    managedBy("pulumi-kubernetes-1a2b");
    expect(incidents()).to.deep.equal(["adopted-object"]);
  });
});
