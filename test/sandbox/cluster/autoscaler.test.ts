/** The stand-in's traps, with the flags and JSON that the program ships. */
import { basename } from "node:path";
import { expect } from "chai";
import { autoscalerFlags, clusterConfig } from "../../../components/add-ons/autoscaler/settings";
import { Cloud } from "../../../sandbox/cluster/autoscaler/cloud";
import { grow } from "../../../sandbox/cluster/autoscaler/grow";
import type { Scan } from "../../../sandbox/cluster/autoscaler/scan";
import { readSettings } from "../../../sandbox/cluster/autoscaler/settings";
import { isUnneeded, shrink } from "../../../sandbox/cluster/autoscaler/shrink";
import { Deployment, Node, Pod, Secret } from "../../../sandbox/cluster/kube/kinds";
import type { Kube, Manifest, Request } from "../../../sandbox/cluster/kube/kube";
import { configOf, planOf } from "../../support/stack";
import { simulators } from "../hetzner/api";
import { FakeObjects } from "./objects";

describe("the sandbox's autoscaler", () => {
  const start = simulators();
  let objects: FakeObjects;

  async function running(min: number, ...moreFlags: string[]) {
    const api = await start();
    const stack = { nodePools: { workers: { count: 3 }, burst: { locations: ["fsn1"], autoscale: { min, max: 3 } } } };
    const { fleet } = planOf(stack);
    const env = {
      HCLOUD_TOKEN: api.hetzner.token,
      HCLOUD_NETWORK: String(await api.network("10.0.0.0/24", fleet.network.nodesSubnet)),
      HCLOUD_CLUSTER_CONFIG_FILE: "/etc/groups",
    };
    const container = {
      name: "autoscaler",
      args: [...autoscalerFlags(configOf(stack), fleet), ...moreFlags],
      env: Object.entries(env).map(([name, value]) => ({ name, value })),
      volumeMounts: [{ name: "v", mountPath: "/etc" }],
    };
    objects = new FakeObjects();
    objects.put(Secret, { metadata: { name: "s" }, data: { groups: btoa(clusterConfig(fleet, {})) } });
    const volumes = [{ name: "v", secret: { secretName: "s", items: [{ key: "groups", path: "groups" }] } }];
    const settings = readSettings(objects.put(Pod, { metadata: { name: "p" }, spec: { volumes } }), container, objects);
    const cloud = new Cloud(api.hetzner.endpoint, settings);
    const request: Request = (method, path, body) =>
      Promise.resolve(method === "PUT" ? objects.put(Node, body as Manifest) : objects.get(Node, basename(path)));
    const scan: Scan = { kube: objects as unknown as Kube, request, settings, cloud, times: new Map() };
    await cloud.refresh();
    return { scan, servers: () => [...api.hetzner.project.servers.values()] };
  }

  const register = (name: string, providerID: string) =>
    objects.put(Node, {
      metadata: { name },
      spec: { providerID },
      status: { conditions: [{ type: "Ready", status: "True" }], allocatable: { cpu: "4", memory: "8Gi" } },
    });

  it("refuses a flag that it would only ignore", async () => {
    expect(await running(0, "--dry=true").then(() => "", String)).to.include("dry=true is not simulated");
  });

  it("keeps the minimum only if told to, in the nodes' subnet", async () => {
    const [told, untold] = [await running(1), await running(1, "--enforce-node-group-min-size=false")];
    for (const { scan } of [told, untold]) await grow(scan);
    expect(told.servers().map(({ private_net }) => private_net[0]?.ip)).to.deep.equal(["10.0.1.1"]);
    expect(untold.servers()).to.deep.equal([]);
  });

  it("deletes a server whose Node lacks the exact provider id, and leaves that Node", async () => {
    const { scan, servers } = await running(0, "--max-node-provision-time=0s");
    for (const group of scan.settings.groups) await scan.cloud.buy(group, 2);
    const [right, wrong] = servers();
    register("right", `hcloud://${right?.id ?? ""}`);
    register("wrong", `k3s://${wrong?.name ?? ""}`);
    await shrink(scan);
    expect([servers(), objects.list(Node).length]).to.deep.equal([[right], 2]);
    expect(objects.get(Node, "right")?.spec?.taints?.[0]?.key).to.equal("DeletionCandidateOfClusterAutoscaler");
  });

  it("buys for a pod only once it has waited for two seconds", async () => {
    const { scan, servers } = await running(0);
    const status = { conditions: [{ reason: "Unschedulable" }] };
    for (const age of [0, 3000]) {
      const metadata = { name: "waits", creationTimestamp: new Date(Date.now() - age).toISOString() };
      objects.put(Pod, { metadata, spec: { containers: [] }, status });
      await grow(scan);
      expect(servers()).to.have.length(age > 0 ? 1 : 0);
    }
  });

  it("would move a desktop, but for the flag that we ship", async () => {
    const wouldMove = async (...flags: string[]) => {
      const { scan } = await running(0, ...flags);
      register("roomy", "k3s://roomy");
      objects.put(Deployment, { metadata: { name: "desktop" }, spec: { replicas: 1 } });
      const ownerReferences = [{ kind: "ReplicaSet", name: "desktop-1", controller: true }];
      objects.put(Pod, { metadata: { name: "desktop", ownerReferences }, spec: { nodeName: "n", containers: [] } });
      return isUnneeded(scan, register("n", "hcloud://1"));
    };
    expect([await wouldMove(), await wouldMove("--min-replica-count=0")]).to.deep.equal([false, true]);
  });
});
