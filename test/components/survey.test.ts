import { expect } from "chai";
import { surveyProject } from "../../components/hetzner/survey";
import { emptyProject, findType } from "../../plan/project";
import { startHetzner, type Hetzner } from "../../sandbox/hetzner";

describe("the survey of a Hetzner project", () => {
  let hetzner: Hetzner;
  before(async () => (hetzner = await startHetzner()));
  after(() => hetzner.stop());
  const survey = (token = hetzner.readOnlyToken) =>
    surveyProject({ endpoint: hetzner.endpoint, token }, { name: "test", dns: undefined });

  it("reads prices and stock with a read-only token", async () => {
    const { catalog, fleet } = await survey();
    expect(catalog.serverPrices).to.deep.equal(emptyProject().catalog.serverPrices);
    expect(findType(catalog, "cpx11")?.stock).to.include({ fsn1: "retired", ash: "available" });
    expect(findType(catalog, "cax21")?.stock).to.deep.equal({ fsn1: "sold out", nbg1: "sold out", hel1: "sold out" });
    expect(fleet).to.deep.include({ servers: [], objects: [], founded: false });
  });

  it("tries again after the rate limit", async () => {
    hetzner.faults.add({ path: "/pricing", code: "rate_limit_exceeded", times: 1 });
    expect((await survey()).catalog.currency).to.equal("EUR");
  });

  it("never takes a failed look-up of the marker for a cluster that is not founded", async () => {
    hetzner.faults.add({ path: "/placement_groups", code: "forbidden", times: 1 });
    expect(await survey().catch(String)).to.match(/failed on GET \/placement_groups.*HTTP 403/);
  });

  it("says how to mend a wrong token, without showing it", async () => {
    const token = "w".repeat(64);
    expect(await survey(token).catch(String))
      .to.include("pulumi config set --secret hcloud:token")
      .and.not.include(token);
  });
});
