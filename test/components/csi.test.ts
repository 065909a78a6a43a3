import type { V1PodTemplateSpec } from "@kubernetes/client-node";
import { expect } from "chai";
import type { Declared } from "../../cli/render/declare";
import { CSI_STEPS } from "../../operations/csi/steps";
import { HetznerApi } from "../../operations/hetzner/api";
import { simulators, type Api } from "../sandbox/hetzner/api";
import { declaredBy, ofKind } from "../support/stack";

const TOKEN = "Hush".padEnd(64, "7");

describe("the CSI driver", () => {
  let all: Declared[];
  before(async () => (all = await declaredBy({ csi: { volumes: "mysql", token: TOKEN } })));

  const find = (kind: string, name: string): Declared =>
    ofKind(all, kind).find((one) => one.name === name) ?? expect.fail(`there is no ${kind} ${name}`);
  const podOf = (kind: string, name: string) =>
    (find(kind, name).inputs.spec as { template: V1PodTemplateSpec }).template.spec;

  it("shows its token nowhere, and stores it only once it has been tried", () => {
    expect(JSON.stringify(all)).not.to.include(TOKEN);
    expect(find("Secret", "csi-token").options.dependsOn?.join()).to.include("CsiToken::csi-token");
  });

  it("gives the host's network to the node plugin, and the token to the controller", () => {
    const [node, controller] = [podOf("DaemonSet", "csi-node"), podOf("Deployment", "csi-controller")];
    expect([node?.hostNetwork, controller?.hostNetwork]).to.eql([true, undefined]);
    expect([node, controller].map((pod) => JSON.stringify(pod).includes("HCLOUD_TOKEN"))).to.eql([false, true]);
  });

  it("is waited for by its claims alone", () => {
    const waiting = ofKind(all, "PersistentVolumeClaim").filter(({ options }) =>
      options.dependsOn?.some((urn) => urn.endsWith("CsiReady::csi-ready")),
    );
    expect(waiting.map(({ name }) => name)).to.eql(["clawmanager-mysql-data"]);
  });
});

describe("the CSI driver's steps", () => {
  const start = simulators();
  const fleet = "ours";
  const labels = { "clawfleet/cluster": fleet };
  const contextOf = ({ hetzner }: Api) => ({ hetzner: new HetznerApi(hetzner) });
  const failure = (work: Promise<unknown> | undefined) => work?.then(() => "", String);

  it("accept only a token that may write to the fleet's project, and create nothing", async () => {
    const [api, other] = [await start(), await start()];
    await api.must("POST", "/networks", { name: "net", ip_range: "10.0.0.0/16", labels });
    const verdict = (token: string, { endpoint } = api.hetzner) =>
      failure(CSI_STEPS.CsiToken.apply({ token, endpoint, fleet }, undefined, contextOf(api)));
    expect(await verdict(api.hetzner.token)).to.equal("");
    expect(await verdict(TOKEN))
      .to.include("Hetzner does not know it")
      .and.not.include(TOKEN);
    expect(await verdict(api.hetzner.readOnlyToken)).to.include("it may only read");
    expect(await verdict(other.hetzner.token, other.hetzner)).to.include("another Hetzner project");
    expect(api.hetzner.inventory()).to.eql(["network net"]);
  });

  const volume = (api: Api, name: string, more: object = { "managed-by": "csi-driver" }) =>
    api.must("POST", "/volumes", { name, size: 10, location: "fsn1", labels: { ...labels, ...more } });

  it("delete only the volumes that this stack's driver made, through a passing failure", async () => {
    const api = await start();
    await volume(api, "earlier");
    const outputs = await CSI_STEPS.CsiVolumes.apply({ fleet }, undefined, contextOf(api));
    await volume(api, "made");
    await volume(api, "longhorn-disk", {});
    api.hetzner.faults.add({ method: "DELETE", path: /volumes/, code: "resource_in_use", times: 1 });
    const { log, error } = console;
    const said: string[] = [];
    console.log = console.error = (line: string) => void said.push(line);
    await CSI_STEPS.CsiVolumes.remove?.({ fleet, ...outputs }, contextOf(api)).finally(() =>
      Object.assign(console, { log, error }),
    );
    expect(api.hetzner.inventory()).to.eql(["volume earlier", "volume longhorn-disk"]);
    expect(said.join("\n")).to.match(/^Deleted .*: made .*\n.*still bill: earlier /);
  });

  it("delete nothing while the fleet has servers, and name what is left", async () => {
    const api = await start();
    await api.server({ labels });
    await volume(api, "in-use");
    const message = await failure(CSI_STEPS.CsiVolumes.remove?.({ fleet, earlier: [] }, contextOf(api)));
    expect(message).to.include("still bill: in-use (10 GB");
    expect(api.hetzner.inventory()).to.include("volume in-use");
  });
});
