import type { V1Node, V1Pod, V1PodSpec } from "@kubernetes/client-node";
import { expect } from "chai";
import { parseConfig } from "../../config/parse";
import { AGENTS } from "../../config/schema/pools";
import { describeProblem } from "../../config/values/problems";
import { hostRevision } from "../../plan/boot/host-files";
import { liveHeadroom } from "../../plan/capacity/live";
import { describeCapacity } from "../../plan/capacity/output";
import { dnsReplicas } from "../../plan/fleet/cluster-dns";
import { nameOf } from "../../plan/kubernetes/objects";
import { toToleration } from "../../plan/kubernetes/tolerations";
import { strayAgents, strayPlatform } from "../../plan/live/strays";
import { edited } from "../support/live";
import { configOf, planOf, type Settings } from "../support/stack";

const GPU = { key: "gpu", value: "yes", effect: "NoSchedule" };
const SHARED = { nodePools: { workers: { count: 1 }, agents: { count: 3, taints: "gpu=yes:NoSchedule" } } };
const APART = { ...SHARED, app: { agentPools: "agents" } };
const THEIRS = { [AGENTS.key]: "true" };

function node(name: string, labels = {}, ready = "True"): V1Node {
  const allocatable = { cpu: "8", memory: "16Gi", pods: "110" };
  return { metadata: { name, labels }, status: { allocatable, conditions: [{ type: "Ready", status: ready }] } };
}

function pod(name: string, namespace: string, spec: Partial<V1PodSpec>, kind = "ReplicaSet"): V1Pod {
  const ownerReferences = [{ apiVersion: "apps/v1", kind, name, uid: name }];
  return { metadata: { name, namespace, ownerReferences }, spec: { containers: [], ...spec } };
}

describe("agent pools", () => {
  const [before, plan] = [planOf(SHARED), planOf(APART)];

  it("hold the runtimes, and nothing else of ours", () => {
    for (const [name, { pools, nodeSelector, tolerates }] of Object.entries(plan.app.workloads)) {
      const expected = ["openclaw", "hermes"].includes(name)
        ? [["agents"], THEIRS, [GPU, AGENTS]]
        : [["control", "workers"], {}, []];
      expect([pools, nodeSelector, tolerates], name).to.deep.equal(expected);
    }
    expect(plan.longhorn).to.deep.include({ tolerates: [GPU, AGENTS], replicas: 2, storageNodes: 2 });
  });

  it("stand behind no balancer, and count for no replica of DNS", () => {
    const { nodes } = planOf(edited(APART, { "nodePools.agents.taints": undefined })).fleet;
    expect(nodes.filter(({ web }) => web).map(({ pool }) => pool)).to.deep.equal(["control", "workers"]);
    expect([nodes, nodes.filter(({ pool }) => pool !== "workers")].map(dnsReplicas)).to.deep.equal([2, 1]);
  });

  it("replace no server, and restart k3s on the control plane alone", () => {
    const [was, is] = [before, plan].map(({ fleet, boot }) =>
      fleet.nodes.map((one) => `${one.name} ${hostRevision(boot.host, one)}`),
    );
    expect(plan.fleet.nodes.map(({ name }) => name)).to.deep.equal(before.fleet.nodes.map(({ name }) => name));
    expect(is?.map((one, i) => one !== was?.[i])).to.deep.equal([true, false, false, false, false]);
  });

  const refusals: [changes: Settings, message: string][] = [
    [{ "app.agentPools": "agnets" }, 'app.agentPools[0] is "agnets", but there is no such pool; did you mean agents?'],
    [{ "app.agentPools": "control" }, "the control plane holds the cluster's keys"],
    [{ "nodePools.agents.count": 0 }, "those pools have no nodes"],
    [
      { "workloads.mysql.pool": "agents" },
      'workloads.mysql.pool is "agents", but app.agentPools keeps that pool for agents',
    ],
    [{ "workloads.hermes.pool": "workers" }, "hermes runs agents, which keep to app.agentPools; use agents"],
    [{ "storage.replicas": 3 }, "a storage node of its own outside app.agentPools, and there are 2"],
    [
      { "app.agentPools": "agents workers", "controlPlane.schedulable": false },
      "left for workloads outside app.agentPools",
    ],
    [
      { nodePools: undefined, "cluster.kubeconfig": "file" },
      'app.agentPools is ["agents"], but cluster.kubeconfig brings',
    ],
    [
      { nodePools: undefined, "cluster.kubeconfig": "file", "capacity.desktops": 1 },
      "capacity.desktops is 1, but cluster.",
    ],
  ];
  for (const [changes, message] of refusals) {
    it(`are refused with ${JSON.stringify(changes)}`, () => {
      const { ruleProblems } = parseConfig({ name: "test", ...edited(APART, changes) });
      expect(ruleProblems.map(describeProblem).join("\n")).to.include(message);
    });
  }

  it("are refused beside a flag that switches their plugins off", () => {
    const k3s = { "kube-apiserver-arg": "disable-admission-plugins=PodNodeSelector" };
    expect(() => planOf({ ...APART, k3s })).to.throw("app.agentPools needs");
  });

  describe("on a live cluster", () => {
    const nodes = [node("ours"), node("theirs", THEIRS)];
    const tolerations = [toToleration(AGENTS)];
    const USER = "clawmanager-user-7";
    const pods = [
      pod("desktop-outside", USER, { nodeName: "ours" }),
      pod("desktop-inside", USER, { nodeName: "theirs" }),
      pod("waits-unplaced", USER, {}),
      pod("waits-placed", USER, { nodeSelector: THEIRS, tolerations }),
      pod("dns-inside", "kube-system", { nodeName: "theirs" }),
      pod("dns-outside", "kube-system", { nodeName: "ours" }),
      pod("tolerant", "longhorn-system", { nodeName: "theirs", tolerations }),
      pod("carries-data", "longhorn-system", { nodeName: "theirs" }, "InstanceManager"),
      pod("not-ours", "grafana", { nodeName: "theirs" }),
    ];
    const apart = { pools: ["agents"], tolerates: [AGENTS], namespaces: ["kube-system", "longhorn-system"] };

    it("move only the pods that are on the wrong side and will be made again", () => {
      expect(strayAgents(pods, nodes, apart).map(nameOf)).to.deep.equal(["desktop-outside", "waits-unplaced"]);
      expect(strayPlatform(pods, nodes, apart).map(nameOf)).to.deep.equal(["dns-inside"]);
    });

    it("restart no running desktop when they are given up", () => {
      const none = { pools: [], tolerates: [], namespaces: [] };
      expect(strayAgents(pods, [node("ours"), node("theirs")], none).map(nameOf)).to.deep.equal(["waits-placed"]);
    });

    it("have room for fewer desktops as desktops start, and lose no second node", () => {
      const output = describeCapacity(plan.site, configOf(APART).capacity);
      const roomy = { ...output, basis: { ...output.basis, desktopVolumes: 50 } };
      const containers = [{ name: "desktop", resources: { requests: { cpu: "4", memory: "8Gi" } } }];
      const fleet = [node("ours"), node("a", THEIRS), node("b", THEIRS)];
      const desktops = (more: V1Node[], running: V1Pod[], storage = "0") => {
        const claims = [{ metadata: { namespace: USER }, spec: { resources: { requests: { storage } } } }];
        return liveHeadroom(roomy, { nodes: [...fleet, ...more], pods: running, claims }).more.desktops;
      };
      expect(desktops([], [])).to.equal(3);
      expect(desktops([], [pod("medium", USER, { nodeName: "a", containers })])).to.equal(1);
      expect(desktops([node("c", THEIRS, "False")], [])).to.equal(6);
      expect(desktops([], [], "960Gi")).to.equal(2);
    });
  });
});
