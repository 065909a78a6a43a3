import { cpSync, readFileSync, realpathSync, unlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { V1DaemonSet } from "@kubernetes/client-node";
import { expect } from "chai";
import type { Report } from "../../../cli/status/report";
import type { ReplicaObject } from "../../../sandbox/cluster/kube/longhorn";
import { spreadOver } from "../../support/pool-workload";
import { sshKey } from "../../support/problems";
import { addUserClaim } from "./claims";
import { APP, eventually, useStack } from "./harness";
import { expectTwoAtATime } from "./several";

describe("node pools", () => {
  const settings = {
    controlPlane: { serverType: "cpx22", schedulable: false },
    nodePools: {
      workers: { count: 2, labels: { tier: "gold" } },
      agents: { count: 4, serverType: "cpx32", storage: false, taints: ["agents=only:NoSchedule"] },
    },
    storage: { replicas: 2 },
  };
  const stack = useStack("dev", async (first) => {
    await first.up(settings);
    await first.kubectl("create", "-f", first.file("agents.json", spreadOver("agents", 4)));
    await first.kubectl("create", "pdb", "agents", "--selector=app=agents", "--min-available=3");
    await first.kubectl("rollout", "status", "deployment/agents");
    // Any other two nodes that are out of service together are an incident.
    first.cluster.allowDown(/-agents-/, 2);
  });
  const agents = () => [1, 2, 3, 4].map((slot) => stack().server(`agents-${slot}`).name);
  /** The servers of that pool before it is rolled, and before it is removed. */
  let firstAgents: string[], lastAgents: string[];

  async function node(slot: string) {
    return (await stack().nodes()).find(({ metadata }) => metadata?.name === stack().server(slot).name);
  }
  async function appsOn(slot: string) {
    const running = (await stack().pods()).filter(({ status }) => status?.phase === "Running");
    return running.flatMap(({ metadata, spec }) =>
      spec?.nodeName === stack().server(slot).name ? [metadata?.labels?.app] : [],
    );
  }

  it("grows, and gains a tainted Arm pool for MySQL, with a half-created server finished by the next up", async () => {
    const before = ["control-1", "workers-1", "workers-2"].map((slot) => stack().server(slot).id);
    firstAgents = agents();
    stack().hetzner.setStock("cax21", "nbg1", true);
    stack().hetzner.faults.add({ path: /attach_to_network$/, code: "ip_not_available", status: 422, times: 1 });
    await stack().upFails({
      "nodePools.workers.count": 3,
      "nodePools.db": { serverType: "cax21", locations: ["nbg1"], storage: false, taints: ["db=only:NoSchedule"] },
      "workloads.mysql.pool": "db",
    });
    expect(
      stack()
        .servers()
        .filter(({ private_net }) => private_net.length === 0),
    ).to.have.length(1);
    await stack().up({ "nodePools.agents.generation": 2, "nodePools.agents.maxUnavailable": "50%" });
    await stack().expectFleet({ control: 1, workers: 3, db: 1, agents: 4 });
    expect(
      stack()
        .servers()
        .map(({ id }) => id),
    ).to.include.members(before);
    expect((await node("db-1"))?.metadata?.labels).to.include({ "kubernetes.io/arch": "arm64" });
    expect(await appsOn("db-1")).to.deep.equal(["mysql"]);
  });

  it("has rolled a pool in that run, at the same edit's maxUnavailable, evicting within a disruption budget", () => {
    const { events } = stack().cluster;
    expectTwoAtATime(events, firstAgents, "node-cordoned", "node-deleted");
    const evicted = events.filter(
      ({ kind, detail }) => kind === "pod-evicted" && detail?.startsWith("default/agents-"),
    );
    expect(evicted.map(({ name }) => name)).to.include.members(firstAgents);
  });

  it("takes labels and taints on live nodes, and cordons and drains single ones", async () => {
    await stack().kubectl("label", "node", stack().server("workers-1").name, "by-hand=yes");
    expect(await appsOn("workers-1")).to.not.deep.equal([]);
    await stack().up({
      "nodePools.workers.labels": { "node-role.kubernetes.io/worker": "" },
      "nodePools.workers.taints": ["spare=yes:PreferNoSchedule"],
      nodes: { "workers-1": { drain: true, graceSeconds: 30 }, "db-1": { cordon: true } },
    });
    const { metadata, spec } = (await node("workers-1")) ?? {};
    expect(metadata?.labels)
      .to.include({ "node-role.kubernetes.io/worker": "", "by-hand": "yes" })
      .and.not.have.property("tier");
    expect(spec?.taints?.map(({ key }) => key)).to.include("spare");
    expect([spec?.unschedulable, (await node("db-1"))?.spec?.unschedulable]).to.deep.equal([true, true]);
    expect([await appsOn("workers-1"), await appsOn("db-1")]).to.deep.equal([[], ["mysql"]]);
  });

  it("undoes those when they are removed, and removes a pool", async () => {
    // Long enough for two updates to overlap on a busy machine.
    stack().cluster.delays.hostUpdate = 1500;
    await stack().up({
      "release.k3s": "v1.36.6+k3s1",
      k3s: { "kubelet-arg": ["max-pods=200"] },
      // For the drain that is to fail below: a node leaves with the time limits of the last up that still had it.
      "timeouts.drainSeconds": 15,
      nodes: undefined,
      "nodePools.workers.taints": undefined,
      "nodePools.db": undefined,
      workloads: undefined,
    });
    expect((await node("workers-1"))?.spec).to.not.have.any.keys("unschedulable", "taints");
    delete stack().cluster.delays.hostUpdate;
    await stack().expectFleet({ control: 1, workers: 3, agents: 4 });
  });

  it("has upgraded k3s and changed its settings in that run, with only that pool two at a time", async () => {
    expectTwoAtATime(stack().cluster.events, agents(), "update-begun", "host-updated");
    for (const { metadata, status } of await stack().nodes()) {
      expect(status?.nodeInfo?.kubeletVersion).to.equal("v1.36.6+k3s1");
      expect(stack().cluster.hostFile(metadata?.name ?? "", "/etc/rancher/k3s/config.yaml")).to.include("max-pods=200");
    }
  });

  it("keeps a node whose drain a disruption budget blocks, in service", async () => {
    const { name } = stack().server("workers-3");
    const labels = { app: "stubborn" };
    const pod = {
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: "stubborn", labels },
      spec: { nodeName: name, containers: [{ name: "c", image: "x:1" }] },
    };
    await stack().kubectl("create", "-f", stack().file("pod.json", pod));
    await stack().kubectl("create", "pdb", "stubborn", "--selector=app=stubborn", "--min-available=1");
    await stack().kubectl("wait", "pod/stubborn", "--for=condition=Ready");
    const { id } = stack().server("workers-3");
    const text = await stack().upFails({ "nodePools.workers.count": 2 });
    expect(text)
      .to.include(`Node ${name} was not removed`)
      .and.include("a disruption budget holds pod default/stubborn");
    expect((await node("workers-3"))?.spec).to.not.have.any.keys("unschedulable", "taints");
    expect(stack().server("workers-3")).to.include({ id, status: "running" });
    expect(stack().server("workers-3").labels).to.include({ "clawfleet/web": "true" });
    await stack().kubectl("delete", "pdb/stubborn", "pod/stubborn");
    stack().edit({ timeouts: undefined, "nodePools.workers.count": 3 });
  });

  it("lets no old node leave when a new one is bad, and takes the roll back", async () => {
    const old = stack()
      .servers()
      .map(({ name }) => name);
    const spare = stack().cluster.failBoots(new RegExp(`^(?!${old.join("|")}).*workers-2`));
    const start = stack().cluster.events.length;
    const text = await stack().upFails({ "nodePools.workers.image": "ubuntu-26.04", "timeouts.joinSeconds": 20 });
    expect(text).to.match(/waiting for node \S+workers-2\S+ to join the cluster: it has not registered/);
    expect(text).to.include("--path nodes.workers-2.replace 1");
    const { problems } = JSON.parse((await stack().npm("status", "--json")).stdout) as Report;
    expect(problems.join())
      .to.match(/workers-2\S+ has not joined/)
      .and.not.include("not one of the stack's");
    expect(
      stack()
        .cluster.events.slice(start)
        .filter(({ kind }) => /cordoned|deleted/.test(kind)),
    ).to.deep.equal([]);
    spare();
    await stack().kubectl("delete", "deployment/agents", "pdb/agents");
    lastAgents = agents();
    await stack().up({ "nodePools.workers.image": undefined, timeouts: undefined, "nodePools.agents": undefined });
    expect(
      stack()
        .servers()
        .map(({ name }) => name),
    ).to.have.members(old.filter((name) => !lastAgents.includes(name)));
    await stack().expectFleet({ control: 1, workers: 3 });
  });

  it("has removed a pool in that run, at the last maxUnavailable that it had", () => {
    expectTwoAtATime(stack().cluster.events, lastAgents, "node-cordoned", "node-deleted");
  });

  it("is unhealthy while a stopped instance's volume lacks a replica, and `status --wait` sees it come back", async () => {
    await addUserClaim(stack(), 3, "clawreef-17-pvc");
    const longhorn = (...args: string[]) => stack().kubectl("-n", "longhorn-system", ...args);
    const rebuild = (value: string) =>
      longhorn(
        "patch",
        "settings.longhorn.io/offline-replica-rebuilding",
        "--type=merge",
        "-p",
        JSON.stringify({ value }),
      );
    const volume = await stack().kubectl("get", "pvc", "-n", "clawmanager-user-3", "-o", "jsonpath={..volumeName}");
    const replica = (await stack().list<ReplicaObject>("replicas.longhorn.io")).find(
      ({ spec }) => spec.volumeName === volume,
    );
    await rebuild("false");
    await longhorn("delete", "replicas.longhorn.io", replica?.metadata.name ?? "");
    const { code, stdout, stderr } = await stack().npm("status", "--json", "--wait", "1");
    const problem = "volume clawmanager-user-3/clawreef-17-pvc has 1 of 2 replicas";
    expect([code, (JSON.parse(stdout) as Report).problems]).to.deep.equal([1, [problem]]);
    expect(stderr).to.include(`Waiting: ${problem}`);
    await rebuild("true");
    expect((await stack().npm("status", "--wait", "600")).code).to.equal(0);
  });

  it("fails a dead node's pods over, and removes it in a roll of the others", async () => {
    const mysqlHost = async () =>
      (await stack().pods()).find(
        ({ metadata, status }) =>
          metadata?.labels?.app === "mysql" && !metadata.deletionTimestamp && status?.phase === "Running",
      )?.spec?.nodeName;
    const dead = await mysqlHost();
    await stack().byHand(
      "POST",
      `/servers/${
        stack()
          .servers()
          .find(({ name }) => name === dead)?.id ?? 0
      }/actions/poweroff`,
    );
    await eventually(async () =>
      expect(await mysqlHost())
        .to.be.a("string")
        .and.not.equal(dead),
    );
    const volumes = await stack().kubectl("get", "pv", "-o", "name");
    const old = stack()
      .servers()
      .filter(({ name }) => name.includes("workers"))
      .map(({ id }) => id);
    await stack().up({ "nodePools.workers.generation": 2 });
    expect(
      stack()
        .servers()
        .filter(({ id }) => old.includes(id)),
    ).to.deep.equal([]);
    expect(await stack().kubectl("get", "pv", "-o", "name")).to.equal(volumes);
    expect(await stack().list("nodes.longhorn.io")).to.have.length(3);
    expect(await stack().list("replicas.longhorn.io")).to.have.length(6 * 2);
    await stack().expectFleet({ control: 1, workers: 3 });
  });

  const holders = async () =>
    new Set((await stack().list<ReplicaObject>("replicas.longhorn.io")).map(({ spec }) => spec.nodeID));
  const toleratesDisks = async () =>
    (await stack().list<V1DaemonSet>("daemonsets", "longhorn-system"))
      .find(({ metadata }) => metadata?.name === "longhorn-manager")
      ?.spec?.template.spec?.tolerations?.some(({ key }) => key === "disks") ?? false;

  it("judges by what a failed run has done and not by what it meant to, and undoes that", async () => {
    const keys = () => stack().cluster.hostFile(stack().server("control-1").name, "/etc/clawfleet/authorized_keys");
    const bucket = { endpoint: "s3.example.com", bucket: "skills", accessKey: "key", secretKey: "secret-key" };
    const heal = stack().cluster.failHostUpdates(/workers-1/);
    const edit = { access: { sshKeys: [sshKey(1)] }, "storage.volumes": { mysql: "30Gi" } };
    expect(await stack().upFails({ ...edit, objectStorage: { ...bucket, discardBuiltIn: true } })).to.include(
      "Mend or undo the edit",
    );
    expect(keys()).to.include(sshKey(1));
    heal();
    expect(await stack().upFails({ "objectStorage.discardBuiltIn": false })).to.include(
      "the built-in store and the skill packages in it would be deleted",
    );
    await stack().up({ access: undefined, "storage.volumes": undefined, objectStorage: undefined });
    expect(keys()).to.equal("");
    expect(await stack().list("pvc", APP)).to.have.length(5);
  });

  it("previews a node that raises the number of replicas, and keeps Longhorn on it while it leaves", async () => {
    const disks = { taints: ["disks=only:NoSchedule"] };
    const steps = await stack().preview({ "nodePools.disks": disks, "storage.replicas": undefined });
    expect(steps.filter(({ urn }) => urn.endsWith("::longhorn-rwx")).map(({ op }) => op)).to.include("replace");
    await stack().up({ "storage.replicas": 4 });
    await eventually(async () => expect(await holders()).to.include(stack().server("disks-1").name));
    await stack().up({ "nodePools.disks": undefined, "storage.replicas": 1 });
    expect(await toleratesDisks()).to.equal(true);
    await stack().expectFleet({ control: 1, workers: 3 });
  });

  it("keeps a server with a last replica though its Node was deleted, until it is brought back", async () => {
    const held = await holders();
    const slot = ["workers-1", "workers-2"].find((one) => held.has(stack().server(one).name)) ?? "";
    const { id, name } = stack().server(slot);
    await stack().byHand("POST", `/servers/${id}/actions/poweroff`);
    await stack().kubectl("delete", "node", name);
    expect(await stack().upFails({ nodes: { [slot]: { replace: 1 } } }))
      .to.include(`Node ${name} was not removed`)
      .and.include("It holds the last replica of")
      .and.include("comes back when its server restarts");
    expect(await toleratesDisks()).to.equal(false);
    await stack().byHand("POST", `/servers/${id}/actions/poweron`);
    await eventually(() => stack().kubectl("wait", `node/${name}`, "--for=condition=Ready"));
    await stack().up();
    expect(stack().server(slot).id).to.not.equal(id);
    await stack().expectFleet({ control: 1, workers: 3 });
  });

  it("refuses to shrink once the founded marker has been deleted by hand", async () => {
    const marker = [...stack().hetzner.project.placementGroups.values()].find(({ name }) => name.endsWith("-founded"));
    await stack().byHand("DELETE", `/placement_groups/${marker?.id ?? 0}`);
    expect(await stack().upFails({ "nodePools.workers.count": 2 })).to.include(
      "no longer at Hetzner: PlacementGroup clawfleet-dev-founded. Run `npm run repair`",
    );
    expect(stack().servers()).to.have.length(4);
    const { code, stdout, stderr } = await stack().npm("repair");
    expect(code, stderr).to.equal(0);
    expect(stdout).to.include("forget PlacementGroup cluster-founded");
  });

  it("is caught by the watcher when the drain is switched off", async () => {
    // The sandbox links the checkout's code, so the links on the way to the steps give way to copies.
    for (const folder of ["components", "operations"].map((name) => path.join(stack().sandbox.dir, name))) {
      const original = realpathSync(folder);
      unlinkSync(folder);
      cpSync(original, folder, { recursive: true });
    }
    const file = path.join(stack().sandbox.dir, "operations/nodes/leave.ts");
    const source = readFileSync(file, "utf8");
    const broken = source.replace("await drain(kube, name, member);", "");
    expect(broken).to.not.equal(source);
    writeFileSync(file, broken);
    const { name } = stack().server("workers-3");
    await stack().kubectl("run", "bystander", "--image=x:1", "-n", APP, `--overrides={"spec":{"nodeName":"${name}"}}`);
    await stack().up();
    expect(stack().cluster.incidents.map(({ kind }) => kind)).to.include("deleted-undrained");
  });
});
