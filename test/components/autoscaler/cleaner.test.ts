/** The cleaner's own script, against the simulated Hetzner and a Kubernetes API that only lists and records. */
import { readFileSync } from "node:fs";
import { expect } from "chai";
import { runCleaner } from "../../../sandbox/cluster/autoscaler/cleaner";
import { simulators, type Api } from "../../sandbox/hetzner/api";

const SCRIPT = readFileSync(require.resolve("../../../components/add-ons/autoscaler/cleaner.mjs"), "utf8");

interface World {
  nodes?: object[];
  records?: object[];
  managers?: object[];
  pods?: object[];
  /** The node that holds kured's lock. */
  rebooting?: string;
}

const node = (name: string, id: number | string, ready = "True") => ({
  metadata: { name, labels: { "clawfleet/group": "burst" } },
  spec: { providerID: typeof id === "number" ? `hcloud://${id}` : id },
  status: { conditions: [{ type: "Ready", status: ready }], allocatable: { cpu: "2" } },
});

/** @returns what one round writes */
async function round({ hetzner }: Api, { nodes = [], records = [], managers = [], pods = [], rebooting }: World) {
  const writes: string[] = [];
  const lists = {
    "/v1/nodes": nodes,
    "longhorn-system/nodes": records,
    "longhorn-system/pods": managers,
    "/v1/pods": pods,
  };
  const metadata = { annotations: { "weave.works/kured-node-lock": JSON.stringify({ nodeID: rebooting }) } };
  await new Promise<void>((resolve) =>
    runCleaner(SCRIPT, {
      env: { HCLOUD_TOKEN: hetzner.token, SERVER_SELECTOR: "clawfleet/autoscaled=ours" },
      endpoint: hetzner.endpoint,
      request(method, path, body) {
        if (method !== "GET")
          writes.push([method, path.split("/").slice(-3).join("/"), JSON.stringify(body)].join(" ").trim());
        return Promise.resolve({ metadata, items: Object.entries(lists).find(([part]) => path.includes(part))?.[1] });
      },
      later: () => resolve(),
      onError: () => undefined,
    }),
  );
  return writes;
}

describe("the autoscaler's cleaner", () => {
  const start = simulators();

  it("asks Hetzner nothing while all nodes are Ready", async () => {
    const api = await start();
    expect([await round(api, { nodes: [node("a", 999)] }), api.hetzner.requests]).to.deep.equal([[], []]);
  });

  it("deletes the Node of a deleted server and frees its reboot lock, and keeps every other Node", async () => {
    const api = await start();
    const [down, unlisted] = [await api.server({ labels: { "clawfleet/autoscaled": "ours" } }), await api.server()];
    const ids = { gone: 999, down, unlisted, fixed: "k3s://fixed" };
    const nodes = Object.entries(ids).map(([name, id]) => node(name, id, "Unknown"));
    expect(await round(api, { nodes, rebooting: "down" })).to.deep.equal(["DELETE v1/nodes/gone"]);
    expect((await round(api, { nodes, rebooting: "gone" }))[0]).to.match(/^PATCH .*kured .*-lock":null/);
  });

  it("takes an error of Hetzner's for no proof, and goes on with its other work", async () => {
    const api = await start();
    api.hetzner.faults.add({ path: /servers/, code: "rate_limit_exceeded" });
    const record = (name: string, disks = {}) => ({ metadata: { name }, spec: { disks } });
    const records = [record("gone"), record("earlier"), record("storage", { disk: {} })];
    expect(await round(api, { nodes: [node("gone", 999, "Unknown")], records })).to.deep.equal([
      'PATCH longhorn-system/nodes/earlier {"spec":{"allowScheduling":false}}',
      "DELETE longhorn-system/nodes/earlier",
    ]);
  });

  it("marks the instance managers of autoscaled nodes, and shrinks one that a full node has refused", async () => {
    const api = await start();
    const manager = (nodeName: string) => ({
      metadata: { name: nodeName },
      spec: { nodeName },
      status: { phase: "Running" },
    });
    const pod = (cpu: string) => ({
      metadata: {},
      spec: { containers: [{ resources: { requests: { cpu } } }] },
      status: {},
    });
    const nodes = [node("a", 1)];
    const marked = await round(api, { nodes, managers: [manager("a"), manager("fixed")], pods: [pod("1.9")] });
    expect(marked.join("\n")).to.match(/^PATCH longhorn-system\/pods\/a .*daemonset-pod":"true"}}}$/);
    expect(await round(api, { nodes, pods: [pod("1")] })).to.deep.equal([]);
    expect(await round(api, { nodes, pods: [pod("1.5"), pod("400m")] })).to.deep.equal([
      'PATCH longhorn-system/nodes/a {"spec":{"instanceManagerCPURequest":100}}',
    ]);
  });
});
