import { expect } from "chai";
import { problemsOf } from "../support/problems";
import { planOf } from "../support/stack";

/** Three disks that hold 52Gi each, and one that holds 104Gi. */
const FLEET = {
  controlPlane: { serverType: "cpx11", locations: "hil", schedulable: false },
  nodePools: { a: { count: 3, serverType: "cpx21", locations: "hil" }, b: { serverType: "cpx31", locations: "hil" } },
};

function blamed(volumes: Record<string, string>): Record<string, string> {
  const lines = problemsOf(() => planOf({ ...FLEET, storage: { volumes } }));
  const found = lines.map((line) => /^storage\.volumes\.(\w+) .* room for (\d+Gi)/.exec(line) ?? []);
  return Object.fromEntries(found.map(([, name = "another key", size = ""]) => [name, size]));
}

describe("volumes that do not fit the disks", () => {
  it("are blamed on the claim that is too large, with the largest size that fits", () => {
    expect(blamed({})).to.deep.equal({ workspaces: "42Gi" });
    expect(blamed({ workspaces: "42Gi" })).to.deep.equal({});
    expect(blamed({ workspaces: "43Gi" })).to.deep.equal({ workspaces: "42Gi" });
  });

  it("are blamed on two if no size of one would do, and the advice holds", () => {
    const advice = blamed({ workspaces: "500Gi", mysql: "400Gi" });
    expect(advice).to.have.all.keys("workspaces", "mysql");
    expect(blamed(advice)).to.deep.equal({});
  });
});
