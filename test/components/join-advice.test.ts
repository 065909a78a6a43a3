import { expect } from "chai";
import { describeError } from "../../operations/base/wait";
import { HetznerApi } from "../../operations/hetzner/api";
import { finishServer } from "../../operations/hetzner/servers";
import { joinAdvice, lastPhase, waitForBoot } from "../../operations/nodes/advice";
import { simulators } from "../sandbox/hetzner/api";
import { planOf } from "../support/stack";

describe("a node that does not join", () => {
  const start = simulators();

  it("is said to be off and unattached, and once that is mended, how to reach its console", async () => {
    const api = await start();
    const hetzner = new HetznerApi(api.hetzner);
    const network = await api.network("10.0.1.0/24");
    const server = { id: String(await api.server({ start_after_create: false })), name: "w-1" };
    const boot = { goal: "it", seconds: 0, servers: [server], more: () => ["More."] };
    const failure = () => waitForBoot(hetzner, boot, () => Promise.resolve("not yet")).then(() => "", describeError);
    expect(await failure())
      .to.match(
        /for it: not yet\.\nHetzner says that w-1 is off, was created 0 min ago, is not attached to the network/,
      )
      .and.include("which starts and attaches")
      .and.not.include("console");
    await finishServer(hetzner, { ...server, urn: "", subnetId: `${network}-10.0.1.0/24` });
    expect(await failure()).to.match(/is running, .* private address 10\.0\.1\.\d+.*\nMore\.\n.*Reset Root Password/);
  });

  it("is replaced alone by the key that the message names", () => {
    const settings = { nodePools: { "big-ones": { count: 2 } } };
    const names = (more = {}) => planOf({ ...settings, ...more }).fleet.nodes.map(({ name }) => name);
    const failed = names().at(-1) ?? "";
    const [, slot = "", value] = /nodes\.(\S+)\.replace (\d+)/.exec(joinAdvice("test", failed, undefined).join()) ?? [];
    const after = names({ nodes: { [slot]: { replace: value } } });
    expect(names().filter((name) => !after.includes(name))).to.deep.equal([failed]);
  });

  it("has its last phase told", () => {
    const saying = (status: string, message?: string) =>
      lastPhase({ status: { conditions: [{ type: "Ready", status, message }] } });
    expect(lastPhase(undefined)).to.include("has not reached the cluster");
    expect(saying("False", "cni plugin not initialized")).to.include("says: cni plugin not initialized.");
    expect(saying("Unknown")).to.include("fell silent");
  });
});
