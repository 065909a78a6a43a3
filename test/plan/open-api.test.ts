import { expect } from "chai";
import { openApiNotice } from "../../plan/fleet";
import { emptyProject, type HetznerProject } from "../../plan/fleet/project";
import { declaredBy, planOf } from "../support/stack";

const listing = (...apiCidrs: string[]) => ({ access: { apiCidrs } });

function deployed(apiIsPublic: boolean): HetznerProject {
  const project = emptyProject();
  return { ...project, fleet: { ...project.fleet, founded: true, balancerLocation: "fsn1", apiIsPublic } };
}

describe("an allow-list for the API that keeps no one out", () => {
  it("gives a new stack the same resources as no list", async () => {
    expect(await declaredBy(listing("0.0.0.0/0", "::/0"))).to.deep.equal(await declaredBy());
  });

  it("is known also in parts, and beside narrower ranges", () => {
    const hasGateway = (...ranges: string[]) => planOf(listing(...ranges)).fleet.gateway !== undefined;
    expect([hasGateway("0.0.0.0/1", "128.0.0.0/1"), hasGateway("0.0.0.0/0", "192.0.2.1")]).to.deep.equal([
      false,
      false,
    ]);
    expect([hasGateway("0.0.0.0/1", "0.0.0.0/2", "64.0.0.0/2"), hasGateway("::/0", "192.0.2.1")]).to.deep.equal([
      true,
      true,
    ]);
  });

  it("leaves a private pool its NAT, with the API's balancer public", () => {
    const settings = { nodePools: { inner: { private: true } } };
    expect(planOf({ ...settings, ...listing("0.0.0.0/0") }).fleet).to.deep.equal(planOf(settings).fleet);
  });

  it("adds no gateway to a deployed stack that has none", () => {
    const { fleet } = planOf(listing("0.0.0.0/0"), deployed(true));
    expect([fleet.gateway, fleet.apiCidrs, openApiNotice(fleet)]).to.deep.equal([undefined, [], undefined]);
  });

  it("keeps the gateway of a stack that is behind one, and says how to be rid of it", () => {
    const { fleet } = planOf(listing("0.0.0.0/0"), deployed(false));
    expect(fleet.gateway).to.deep.equal(planOf(listing("192.0.2.1")).fleet.gateway);
    expect(fleet.apiCidrs).to.deep.equal(["0.0.0.0/0"]);
    expect(openApiNotice(fleet)).to.include("remove access.apiCidrs");
    expect(planOf({}, deployed(false)).fleet.gateway).to.equal(undefined);
  });
});
