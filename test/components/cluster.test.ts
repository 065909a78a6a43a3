import type { V1Node } from "@kubernetes/client-node";
import { expect } from "chai";
import { ANNOTATIONS, settingsPatch } from "../../plan/kubernetes/node-settings";
import { judgeOfLeaving, LEAVING, mayLeave } from "../../plan/kubernetes/quorum";
import { REMOVED_FROM_ETCD } from "../../plan/names/k3s";

/** `s` is a server and `a` an agent, in capitals when Ready; a `-` marks a leaver and `x` one that etcd has let go. */
function nodes(description: string): V1Node[] {
  return description.split(" ").map((code, i) => ({
    metadata: {
      name: `n${i}`,
      labels: /s/i.test(code) ? { "node-role.kubernetes.io/etcd": "true" } : undefined,
      annotations: code.includes("x") ? { [REMOVED_FROM_ETCD]: "gone" } : undefined,
    },
    spec: { taints: code.includes("-") ? [LEAVING] : [] },
    status: { conditions: [{ type: "Ready", status: /[SA]/.test(code) ? "True" : "Unknown" }] },
  }));
}

describe("whether the first node may leave", () => {
  const CASES = {
    "S S S": "go",
    "S S": "go",
    "A S": "go",
    "s S S": "go",
    "a S a": "go",
    "s S S s S": "go",
    "s S sx": "go",
    "S S s": "n2 is down",
    "A S a": "n2 is down",
    "A S a-": "wait",
    "A S a- a": "is down",
    S: "would lose quorum",
    "s S s": "would lose quorum, with 1 of 2 members healthy",
  };
  for (const [cluster, expected] of Object.entries(CASES)) {
    it(`${cluster}: ${expected}`, () => {
      const verdict = mayLeave("n0", nodes(cluster));
      expect(verdict.go ? "go" : verdict.wait ? "wait" : verdict.reason).to.match(new RegExp(`(^| )${expected}\\b`));
    });
  }

  it("not before one whose drain was interrupted, unless that one never takes its turn", () => {
    const all = nodes("A- A- S");
    Object.assign(all[1]?.spec ?? {}, { unschedulable: true });
    const [waiting, begun] = [judgeOfLeaving("n0", 2), judgeOfLeaving("n1", 2)];
    expect([begun, waiting, waiting, waiting].map((judge) => judge(all, true).go)).to.deep.equal([
      true,
      false,
      false,
      true,
    ]);
  });

  it("only alone while it has given up on such a node, and not at all if that one is down and holds data", () => {
    const judge = judgeOfLeaving("n0", 0);
    expect(judge(nodes("A- a- S"), false)).to.include({ go: false, wait: true });
    expect(judge(nodes("A- a- S"), true)).to.include({ go: true });
    expect(judge(nodes("A- s- S S"), true)).to.include({ go: false, wait: false });
  });
});

describe("a node's settings", () => {
  const ours = { key: "db", value: "1", effect: "NoSchedule" };
  const foreign = { key: "node.kubernetes.io/unreachable", effect: "NoExecute" };
  const none = { labels: {}, taints: [], cordon: false };

  it("lose what config no longer has, and nothing else", () => {
    const first = settingsPatch({ spec: { taints: [foreign, ours] } }, "7", {
      labels: { a: "1", b: "2" },
      taints: [ours],
      cordon: true,
    });
    expect(first.spec).to.deep.equal({ taints: [foreign, ours], unschedulable: true });
    const annotations = { [ANNOTATIONS.managed]: first.metadata.annotations[ANNOTATIONS.managed] };
    const second = settingsPatch({ ...first, metadata: { annotations } }, "7", {
      ...none,
      labels: { b: "3" },
    });
    expect(second.metadata.labels).to.deep.equal({ a: null, b: "3" });
    expect(second.spec).to.deep.equal({ taints: [foreign], unschedulable: false });
  });

  it("keep a cordon that someone else set", () => {
    expect(settingsPatch({ spec: { unschedulable: true } }, "7", none).spec).to.not.have.property("unschedulable");
  });
});
