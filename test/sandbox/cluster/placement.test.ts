import { expect } from "chai";
import { parseTolerations } from "../../../sandbox/cluster/longhorn/csi";
import { type Copy, planReplicas } from "../../../sandbox/cluster/longhorn/placement";

describe("simulated Longhorn", () => {
  const on = (node: string, state: Copy["state"] = "healthy"): Copy => ({ name: node, node, state, evicting: false });
  const leaving = (node: string): Copy => ({ ...on(node), evicting: true });

  function plan(wanted: number, copies: Copy[], rooms: Record<string, number>) {
    const slots = Object.entries(rooms).map(([node, room]) => ({ node, diskID: node, room }));
    const { add, remove } = planReplicas({ size: 10, wanted, copies }, slots);
    return [...add.map(({ node }) => `+${node}`), ...remove.map((name) => `-${name}`)].join(" ");
  }

  const cases: [string, Parameters<typeof plan>, string][] = [
    ["fills the roomiest disks first", [2, [], { a: 10, b: 30, c: 20 }], "+b +c"],
    ["puts no two replicas on a node, and none where it does not fit", [3, [on("a")], { a: 99, b: 9, c: 10 }], "+c"],
    ["starts an eviction with the new replica", [2, [on("a"), leaving("b")], { c: 10 }], "+c"],
    ["keeps the old replica during the rebuild", [2, [on("a"), leaving("b"), on("c", "rebuilding")], { d: 10 }], ""],
    ["ends an eviction with the old replica", [2, [leaving("b"), on("a"), on("c")], {}], "-b"],
    ["evicts nothing when there is nowhere to go", [2, [on("a"), leaving("b")], { a: 99 }], ""],
    ["replaces a failed replica", [2, [on("a"), on("b", "failed")], { c: 10 }], "+c"],
    ["keeps a failed replica that is replaced", [2, [on("a"), on("b", "failed"), on("c")], {}], ""],
    ["drops it once it is stale", [2, [on("a"), { ...on("b", "failed"), stale: true }, on("c")], {}], "-b"],
    ["cannot rebuild from nothing", [2, [on("a", "failed")], { b: 10 }], ""],
    ["keeps replicas beyond a lowered count", [1, [on("a"), on("b")], {}], ""],
  ];
  for (const [behaviour, input, expected] of cases) it(behaviour, () => expect(plan(...input)).to.equal(expected));

  it("reads every form of the taint-toleration setting", () => {
    expect(parseTolerations("a=b:NoSchedule; c:NoExecute;d:;")).to.deep.equal([
      { key: "a", operator: "Equal", value: "b", effect: "NoSchedule" },
      { key: "c", operator: "Exists", effect: "NoExecute" },
      { key: "d", operator: "Exists" },
    ]);
  });
});
