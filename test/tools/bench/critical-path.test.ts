import { expect } from "chai";
import { criticalPath } from "../../../tools/bench/critical-path";
import { median } from "../../../tools/bench/figures";

describe("the benchmark's arithmetic", () => {
  it("follows the latest prerequisite, through providers and components", () => {
    const step = (urn: string, more = {}) => ({ urn, type: "a:b:Step", custom: true, ...more });
    const resources = [
      step("early"),
      step("late"),
      step("gate", { custom: false, dependencies: ["early", "late"] }),
      step("provider", { parent: "gate" }),
      step("last", { provider: "provider::id", dependencies: ["early"] }),
    ];
    const times = { early: [0, 1], late: [1, 5], gate: [5, 99], provider: [6, 6], last: [8, 10] };
    const spans = new Map(Object.entries(times).map(([urn, [start = 0, end = 0]]) => [urn, { start, end }]));
    expect(criticalPath(resources, spans).map(({ name, gap }) => [name, gap])).to.deep.equal([
      ["Step late", 1],
      ["Step provider", 1],
      ["Step last", 2],
    ]);
  });

  it("takes medians", () => {
    expect([median([10, 2, 3]), median([4, 1])]).to.deep.equal([3, 2.5]);
  });
});
