import type { V1DaemonSet, V1Node, V1Pod } from "@kubernetes/client-node";
import { expect } from "chai";
import { autoscaledNode, isUnsettled } from "../../cli/status/autoscaled";
import { instancesIn } from "../../cli/status/instances";
import { bar, fitted, wrap } from "../../cli/status/layout";
import { rebootsOf } from "../../cli/status/reboots";
import { serversIn } from "../../cli/status/servers";
import { claimUse, kubeletSummary, nodeUsage } from "../../cli/status/usage";
import { workloadsIn, type Listed } from "../../cli/status/workloads";
import { LONGHORN_KINDS } from "../../plan/live/longhorn";
import { KURED, REBOOT_NOTE } from "../../plan/names/reboots";

const NOW = Date.UTC(2027, 0);
const ago = (minutes: number) => new Date(NOW - minutes * 60_000);
const GIB = 2 ** 30;

describe("status: use", () => {
  const status = { capacity: { cpu: "4", memory: "8Gi" }, allocatable: { cpu: "3500m", memory: "7Gi" } };
  const node: V1Node = { metadata: { name: "w-1" }, status };
  const claim = { usedBytes: 3, availableBytes: 1, capacityBytes: 5, pvcRef: { namespace: "ns", name: "data" } };
  const summary = kubeletSummary.parse({
    node: { cpu: { usageNanoCores: 1e9 }, memory: { workingSetBytes: GIB }, fs: { usedBytes: 1, availableBytes: 3 } },
    pods: [{}, { volume: [{ name: "token", usedBytes: 1, availableBytes: 1 }, claim] }],
  });

  it("is what the kubelet measures, with the fuller of a node's disks", () => {
    expect(nodeUsage(node, summary, [])).to.deep.equal({
      cpu: { used: 1, total: 4 },
      memory: { used: GIB, total: 8 * GIB },
      disk: { used: 1, total: 4 },
    });
    const diskStatus = { own: { storageMaximum: 10, storageAvailable: 2 } };
    const storage = LONGHORN_KINDS.nodes.parse({ metadata: node.metadata, spec: {}, status: { diskStatus } });
    expect(nodeUsage(node, summary, [], storage).disk).to.deep.equal({ used: 8, total: 10 });
    expect([...claimUse([summary, "HTTP 503"])]).to.deep.equal([["ns/data", { used: 3, total: 4 }]]);
  });

  it("is what the node's running pods request, if the kubelet says nothing", () => {
    const pod = (nodeName: string, phase: string): V1Pod => ({
      spec: { nodeName, containers: [{ name: "c", resources: { requests: { cpu: "500m", memory: "1Gi" } } }] },
      status: { phase },
    });
    const pods = [pod("w-1", "Running"), pod("w-1", "Succeeded"), pod("w-2", "Running")];
    expect(nodeUsage(node, "HTTP 503", pods)).to.deep.include({
      cpu: { used: 0.5, total: 3.5 },
      memory: { used: GIB, total: 7 * GIB },
      unmeasured: "HTTP 503",
    });
  });
});

describe("status: autoscaled nodes", () => {
  const node = (ready: string, minutes: number, key = "other"): V1Node => ({
    metadata: { labels: { "clawfleet/group": "burst" }, creationTimestamp: ago(minutes) },
    spec: { taints: [{ key, effect: "NoSchedule" }] },
    status: { conditions: [{ type: "Ready", status: ready, lastTransitionTime: ago(minutes) }] },
  });

  it("are passing while they boot or go, and unsettled for their first minutes", () => {
    const going = node("True", 60, "ToBeDeletedByClusterAutoscaler");
    const all = [node("True", 60), node("True", 1), going, node("False", 29), node("Unknown", 31), {}];
    expect(all.map((one) => [autoscaledNode(one, NOW)?.state, isUnsettled(one, NOW)])).to.deep.equal([
      ["in service", false],
      ["in service", true],
      ["passing", true],
      ["passing", true],
      ["stuck", true],
      [undefined, false],
    ]);
  });

  it("excuse a DaemonSet only on themselves", () => {
    const metadata = { name: "d", namespace: "ns" };
    const ownerReferences = [{ kind: "DaemonSet", name: "d", controller: true }];
    const pod = (nodeName: string, status: string) => ({
      metadata: { ...metadata, ownerReferences },
      spec: { nodeName },
      status: { conditions: [{ type: "Ready", status }] },
    });
    const counts = (...pods: object[]) => {
      const daemonSets = [{ metadata, status: { numberReady: 1, desiredNumberScheduled: 3 } }];
      const listed = { deployments: [], statefulSets: [], claims: [], daemonSets, pods } as unknown as Listed;
      return workloadsIn("ns", listed, [], new Map(), NOW, ["new"]).map(({ ready, wanted }) => `${ready}/${wanted}`);
    };
    expect(counts(pod("a", "True"), pod("b", "True"), pod("new", "False"))).to.deep.equal(["2/2"]);
    expect(counts(pod("a", "True"), pod("b", "False"), pod("new", "True"))).to.deep.equal(["1/2"]);
    expect(counts(pod("a", "True"))).to.deep.equal(["1/2"]);
  });
});

describe("status: users' instances", () => {
  const namespace = "clawmanager-user-7";
  const metadata = (id: string) => ({ namespace, name: `desk-${id}`, labels: { "instance-id": id } });
  const deployment = (id: string, replicas = 1, status = {}) => ({
    metadata: metadata(id),
    spec: { replicas, selector: {}, template: {} },
    status,
  });
  function pod(id: string, condition: { type: string; status: string; message?: string }, minutes = 60): V1Pod {
    const owner = { apiVersion: "", kind: "ReplicaSet", name: `desk-${id}-abc`, uid: "", controller: true };
    const labels = { "instance-id": id, "pod-template-hash": "abc" };
    return {
      metadata: { namespace, labels, ownerReferences: [owner], creationTimestamp: ago(minutes) },
      status: { conditions: [condition] },
    };
  }

  it("are counted, and called stuck after five minutes with no node or no pod", () => {
    const ready = { type: "Ready", status: "True" };
    const unplaced = { type: "PodScheduled", status: "False", message: "1 Insufficient cpu. preemption: not helpful." };
    const refusal = { type: "ReplicaFailure", status: "True", message: "exceeded quota", lastTransitionTime: ago(6) };
    const listed = {
      deployments: [
        ...["1", "2", "3"].map((id) => deployment(id)),
        deployment("4", 0),
        deployment("5", 1, { conditions: [refusal] }),
      ],
      pods: [
        pod("1", ready),
        pod("2", unplaced, 4),
        pod("3", unplaced),
        { metadata: metadata("6"), status: { conditions: [ready] } },
      ],
      claims: ["1", "4", "7"].map((id) => ({ metadata: metadata(id) })),
    };
    expect(instancesIn({ ...listed, daemonSets: [], statefulSets: [] }, NOW)).to.deep.equal({
      running: 2,
      starting: 1,
      stopped: 2,
      stuck: [
        { name: `${namespace}/desk-3`, reason: "no node takes it: 1 Insufficient cpu", unplaced: true },
        { name: `${namespace}/desk-5`, reason: "its pod is refused: exceeded quota", unplaced: false },
      ],
    });
  });
});

describe("status: the nodes' notes on reboots", () => {
  const kured = (...args: string[]) =>
    ({ metadata: KURED, spec: { template: { spec: { containers: [{ args }] } } } }) as V1DaemonSet;
  const node = (name: string, note: object, readyFor = 60) =>
    ({
      metadata: { name, annotations: { [REBOOT_NOTE]: JSON.stringify(note) } },
      status: {
        nodeInfo: { bootID: "now" },
        conditions: [{ type: "Ready", status: "True", lastTransitionTime: ago(readyFor) }],
      },
    }) as unknown as V1Node;
  const stale = { boot: "earlier", since: "then" };
  const nodes = [
    node("quiet", { boot: "now" }),
    node("due", { boot: "now", since: "then", heldBy: "x" }),
    node("mute", stale),
    node("back", stale, 2),
  ];

  it("count only since the last boot, and are missed only where the check is deployed", () => {
    expect(rebootsOf([kured("--reboot-sentinel-command=x")], nodes, NOW)).to.deep.equal({
      lock: { state: "free" },
      waiting: [{ node: "due", since: "then", heldBy: "x" }],
      silent: ["mute"],
    });
    expect(rebootsOf([kured()], nodes, NOW)?.silent).to.deep.equal([]);
    expect(rebootsOf([], nodes, NOW)).to.equal(undefined);
  });
});

describe("status: the servers in the state", () => {
  it("have joined once their Member has an address, and leave out the gateway", () => {
    const server = (name: string, role: string) => ({
      type: "hcloud:index/server:Server",
      inputs: { name, labels: { "clawfleet/role": role } },
    });
    const member = (name: string, privateIp?: string) => ({
      type: "pulumi-nodejs:dynamic/clawfleet:Member",
      outputs: { server: { name }, privateIp },
    });
    const resources = [
      server("a", "server"),
      member("a", "10.0.1.2"),
      server("b", "agent"),
      member("b"),
      server("g", "gateway"),
    ];
    expect(serversIn({ deployment: { resources } })).to.deep.equal([
      { name: "a", role: "server", joined: true },
      { name: "b", role: "agent", joined: false },
    ]);
  });
});

describe("status: layout", () => {
  it("draws bars of one width", () => {
    const bars = [0, 0.5, 1.2].map((used) => bar({ used, total: 1 }));
    expect(bars).to.deep.equal(["░░░░░░░░   0%", "████░░░░  50%", "████████ 120%"]);
  });

  it("breaks no command, and cuts a long name at its start", () => {
    expect(wrap(`${"a".repeat(90)} \`pulumi up --refresh\`, then`, "- ").split("\n")[1]).to.equal(
      "  `pulumi up --refresh`, then",
    );
    expect(fitted(["A", "B"], [[`${"x".repeat(120)}-1`, "ok"]]).split("\n")[1]).to.equal(`…${"x".repeat(93)}-1  ok`);
  });
});
