import { expect } from "chai";
import { AUTOSCALER_STEPS } from "../../../operations/autoscaler/steps";
import { HetznerApi } from "../../../operations/hetzner/api";
import { simulators, type Api } from "../../sandbox/hetzner/api";

describe("the sweep of autoscaled servers", () => {
  const start = simulators();
  const sweep = ({ hetzner }: Api) =>
    AUTOSCALER_STEPS.AutoscaledServers.remove?.({ fleet: "ours" }, { hetzner: new HetznerApi(hetzner) });
  const bought = (api: Api, name: string, fleet = "ours") =>
    api.server({ name, labels: { "clawfleet/autoscaled": fleet, "hcloud/node-group": "burst" } });

  it("deletes exactly this fleet's, over several pages and through a passing failure", async () => {
    const api = await start({ quotas: { servers: 100, primaryIps: 200 } });
    await Promise.all(Array.from({ length: 52 }, (_, i) => bought(api, `ours-${i}`)));
    await bought(api, "theirs", "ours-2");
    await api.server({ name: "fixed", labels: { "clawfleet/cluster": "ours" } });
    api.hetzner.faults.add({ method: "DELETE", path: /servers/, code: "resource_in_use", times: 1 });
    const before = api.hetzner.requests.length;
    await sweep(api);
    expect([...api.hetzner.project.servers.values()].map(({ name }) => name)).to.eql(["theirs", "fixed"]);
    expect(api.hetzner.requests.length - before).to.be.below(52 + 10);
  });

  it("names a protected server, deletes the rest, and ends once its protection is lifted", async () => {
    const api = await start();
    const id = await bought(api, "kept");
    await bought(api, "other");
    const protect = (on: boolean) =>
      api.must("POST", `/servers/${id}/actions/change_protection`, { delete: on, rebuild: on });
    await protect(true);
    expect(await sweep(api)?.catch(String)).to.include("still bill: kept. Lift the protection");
    expect(api.hetzner.project.servers.size).to.equal(1);
    await protect(false);
    await sweep(api);
    expect(api.hetzner.project.servers.size).to.equal(0);
  });
});
