import { expect } from "chai";
import { deploymentList, summarise, unavailable } from "../../sandbox/summary";

const available = [{ type: "Available", status: "True" }];
const { items: deployments } = deploymentList.parse({
  items: [
    {
      metadata: { namespace: "a", name: "up" },
      spec: { replicas: 2 },
      status: { conditions: available, availableReplicas: 2 },
    },
    { metadata: { namespace: "a", name: "excused" }, spec: { replicas: 1 }, status: { conditions: available } },
    { metadata: { namespace: "a", name: "new" }, spec: { replicas: 1 }, status: {} },
  ],
});

describe("the summary of npm start", () => {
  it("counts a Deployment as available only with all its replicas", () => {
    expect(unavailable(deployments)).to.deep.equal(["a/excused", "a/new"]);
  });

  it("lists objects, nodes and Deployments, and the cost if the stack has one", () => {
    const nodes = [{ metadata: { name: "n1" }, status: { conditions: [{ type: "Ready", status: "Unknown" }] } }];
    const findings = { inventory: ["load balancer api"], nodes, deployments };
    const text = summarise({ ...findings, outputs: { monthlyCost: { currency: "EUR", total: 31.5 } } });
    for (const pattern of [/load balancer +api/, /n1 +NotReady/, /a\/up +2\/2/, /31\.50 EUR/])
      expect(text).to.match(pattern);
    expect(summarise({ ...findings, outputs: {} })).not.to.include("cost");
  });
});
