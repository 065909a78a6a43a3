/** Advice that no test of its own subject follows to the end. */
import { createServer, type AddressInfo } from "node:net";
import { expect } from "chai";
import { sweep } from "../../cli/repair/sweep";
import type { StackStore } from "../../cli/repair/stack";
import { exportedState } from "../../cli/repair/state";
import { parallelismWarning } from "../../components/fleet/parallelism";
import { describeError } from "../../operations/base/wait";
import { csiVolumes } from "../../operations/csi/volumes.step";
import { HetznerApi } from "../../operations/hetzner/api";
import { connectUnlessGivenUp, type Kube } from "../../operations/kubernetes/client";
import type { PickedVolume } from "../../operations/restore/pick";
import { restoreVolume, type VolumeSettings } from "../../operations/restore/volume";
import { replace } from "../model/clock";
import { simulators } from "../sandbox/hetzner/api";

const failureOf = (work: Promise<unknown> | undefined) => work?.then(() => "", describeError);

/** Has Hetzner refuse every delete, and take so long over it that any wait runs out. */
async function failureWithoutDeletes(hetzner: HetznerApi, work: () => Promise<unknown> | undefined) {
  const call = hetzner.call.bind(hetzner);
  const now = Date.now.bind(Date);
  let delay = 0;
  const restores = [
    replace(Date, "now", () => now() + delay),
    replace(hetzner, "call", (method, ...rest) => {
      if (method !== "DELETE") return call(method, ...rest);
      delay += 600_000;
      return Promise.reject(new Error("the volume is locked"));
    }),
  ];
  try {
    return await failureOf(work());
  } finally {
    for (const restore of restores) restore();
  }
}

describe("an operator who does as a message says", () => {
  const start = simulators();
  const fleet = "ours";
  const labels = { "clawfleet/cluster": fleet };

  async function withDriversVolume() {
    const api = await start();
    const volume = { name: "made", size: 10, location: "fsn1", labels: { ...labels, "managed-by": "csi-driver" } };
    await api.must("POST", "/volumes", volume);
    const hetzner = new HetznerApi(api.hetzner);
    return { api, hetzner, remove: () => csiVolumes.remove?.({ fleet, earlier: [] }, { hetzner }) };
  }

  it("deletes the CSI driver's volumes in the console, and runs it again", async () => {
    const { api, remove } = await withDriversVolume();
    await api.server({ labels });
    expect(await failureOf(remove())).to.include("delete or protect them in the Hetzner console; then run this again");
    for (const id of api.hetzner.project.volumes.keys()) await api.must("DELETE", `/volumes/${id}`);
    expect(await failureOf(remove())).to.equal("");
  });

  it("destroys a second time, for volumes that Hetzner would not delete", async () => {
    const { api, hetzner, remove } = await withDriversVolume();
    expect(await failureWithoutDeletes(hetzner, remove)).to.include(
      "unless a second `pulumi destroy` removes them: made",
    );
    const restore = replace(console, "log", () => undefined);
    await remove()?.finally(restore);
    expect(api.hetzner.inventory()).to.deep.equal([]);
  });

  it("sweeps again after a sweep that broke off", async () => {
    const { api, hetzner } = await withDriversVolume();
    const read = () => Promise.resolve(exportedState.parse({ deployment: {} }));
    const store = { read, others: () => Promise.resolve(new Map()) } as StackStore;
    const run = () => sweep({ api: hetzner, store, fleet, say: () => undefined });
    expect(await failureWithoutDeletes(hetzner, run)).to.include("Run this again to go on");
    await run();
    expect(api.hetzner.inventory()).to.deep.equal([]);
  });

  it("runs with the parallelism that the warning names", () => {
    const [, slots] = /`pulumi up --parallel (\d+)`/.exec(parallelismWarning(100, 8) ?? "") ?? [];
    expect(Number(slots)).to.be.above(100);
    expect(parallelismWarning(100, Number(slots))).to.equal(undefined);
  });

  it("gives up a cluster that is gone for good", async () => {
    const gone = createServer((socket) => socket.destroy());
    await new Promise<void>((resolve) => gone.listen(0, "127.0.0.1", resolve));
    const server = `https://127.0.0.1:${(gone.address() as AddressInfo).port}`;
    const kubeconfig = JSON.stringify({
      clusters: [{ name: "it", cluster: { server } }],
      contexts: [{ name: "it", context: { cluster: "it" } }],
      "current-context": "it",
    });
    const failure = await failureOf(connectUnlessGivenUp(kubeconfig));
    const [, name = "", value] = /set (\w+)=(\w+)/.exec(failure ?? "") ?? [];
    process.env[name] = value;
    try {
      expect(await connectUnlessGivenUp(kubeconfig)).to.equal(undefined);
    } finally {
      Reflect.deleteProperty(process.env, name);
      gone.close();
    }
  });

  it("runs up again after Longhorn could not restore a volume, which starts that volume over", async () => {
    const outcomes = [{ robustness: "faulted" }, { restoreInitiated: true, state: "detached" }];
    let volume: object | undefined;
    const missing = Object.assign(new Error("not found"), { code: 404 });
    const custom = {
      getNamespacedCustomObject: () => (volume ? Promise.resolve(volume) : Promise.reject(missing)),
      deleteNamespacedCustomObject: () => Promise.resolve((volume = undefined)),
      createNamespacedCustomObject: ({ body }: { body: object }) =>
        Promise.resolve((volume ??= { ...body, status: outcomes.shift() })),
    };
    const picked = { volume: { name: "pvc-1", bytes: 1 }, backup: { id: "b" }, claim: { namespace: "n", name: "c" } };
    const settings = { targetUrl: "s3://own", replicas: 1, seconds: 5 } as VolumeSettings;
    const up = () => failureOf(restoreVolume({ custom } as unknown as Kube, picked as PickedVolume, settings));
    expect(await up()).to.match(/could not restore n\/c.*the next `up` goes on from here/);
    expect([await up(), outcomes]).to.deep.equal(["", []]);
  });
});
