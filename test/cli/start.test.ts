import { expect } from "chai";
import { deploymentList, summarise, unavailable } from "../../cli/start/findings";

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

  it("lists objects, nodes and Deployments", () => {
    const nodes = [{ metadata: { name: "n1" }, status: { conditions: [{ type: "Ready", status: "Unknown" }] } }];
    const text = summarise({ inventory: ["load balancer api"], nodes, deployments });
    for (const pattern of [/load balancer +api/, /n1 +NotReady/, /a\/up +2\/2/]) expect(text).to.match(pattern);
  });
});
