import type { CoreV1Event } from "@kubernetes/client-node";
import { expect } from "chai";
import { unpacked } from "../../../sandbox/cluster/model/user-data";
import { agentPoolCases, sharedNodeCases } from "./capacity";
import { expectNoChanges, expectNoLeaks } from "./expectations";
import { APP, eventually, UP, useStack } from "./harness";

const KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB";

describe("the prod stack", () => {
  const stack = useStack("prod");
  const fileOn = (slot: string, file: string) => stack().cluster.hostFile(stack().server(slot).name, file);
  const updatedSince = (start: number) =>
    stack()
      .cluster.events.slice(start)
      .flatMap(({ kind, name }) => (kind === "host-updated" ? [name] : []));

  it("previews on an empty project", async () => {
    const steps = await stack().preview();
    expect(steps.filter(({ op, urn }) => op === "create" && urn.includes(":Server::"))).to.have.length(7);
    expect(stack().hetzner.inventory()).to.deep.equal([]);
  });

  it("is destroyed whole after a first up that ran into the server quota", async () => {
    const { servers } = stack().hetzner.quotas;
    stack().hetzner.quotas.servers = 2;
    expect(await stack().upFails()).to.include("resource_limit_exceeded");
    expect(stack().servers()).to.have.length(2);
    // The network is protected already, and the engine then deletes nothing.
    await stack().pulumi(["state", "unprotect", "--all", "--yes"]);
    await stack().destroy();
    expect(stack().hetzner.inventory()).to.deep.equal([]);
    stack().hetzner.quotas.servers = servers;
  });

  it("comes up in one run, with three replicas of each volume and the app on three workers", async () => {
    await stack().up();
    await stack().expectFleet({ control: 3, workers: 4 });
    const replicas = await stack().list<{ spec: { nodeID: string } }>("replicas.longhorn.io");
    expect(replicas).to.have.length(5 * 3);
    const hosts = (await stack().pods()).flatMap(({ metadata, spec }) =>
      metadata?.labels?.app === "clawmanager-app" ? [spec?.nodeName] : [],
    );
    expect(new Set(hosts).size).to.equal(3);
    for (const name of [...hosts, ...replicas.map(({ spec }) => spec.nodeID)]) expect(name).to.include("-workers-");
  });

  it("pulled images ahead with Jobs that ran and are gone, and ran other Jobs where their images were", async () => {
    const events = await stack().list<CoreV1Event>("events");
    const ahead = events.filter(({ involvedObject }) => involvedObject.name?.startsWith("clawfleet-prefetch-"));
    const namespacesOf = (reason: string) =>
      ahead.flatMap((event) => (event.reason === reason ? [event.metadata.namespace] : []));
    expect(namespacesOf("Completed")).to.have.members([APP, "longhorn-system"]);
    await eventually(async () => expect(await stack().kubectl("get", "jobs", "-A")).to.not.include("prefetch"));
    const pods = await stack().pods();
    const nodeOf = (app: string) => pods.find(({ metadata }) => metadata?.labels?.app === app)?.spec?.nodeName;
    expect(nodeOf("clawmanager-bootstrap")).to.include("-workers-").and.equal(nodeOf("mysql"));
    expect(nodeOf("clawmanager-bucket")).to.include("-workers-").and.equal(nodeOf("minio"));
  });

  it("gave CA keys to the first server alone, and workers only the agent token", () => {
    const holding = (text: string) =>
      stack()
        .servers()
        .filter(({ user_data }) => unpacked(user_data).includes(text))
        .map(({ name }) => name);
    expect(holding("server-ca.key")).to.deep.equal([stack().server("control-1").name]);
    expect(holding("::server:")).to.have.members([1, 2, 3].map((slot) => stack().server(`control-${slot}`).name));
    expect(holding("::node:")).to.have.length(4);
  });

  it("shows no changes on a second up, nor after a refresh, and asks Hetzner little", async () => {
    await expectNoChanges(stack());
    const requests = stack().hetzner.requests.length;
    await stack().preview();
    expect(stack().hetzner.requests.length - requests).to.be.at.most(10);
  });

  it("is healthy by `npm run status`", async () => {
    const { code, stdout } = await stack().npm("status", "--json");
    expect(JSON.parse(stdout)).to.deep.include({ healthy: true, problems: [] });
    expect(code).to.equal(0);
  });

  sharedNodeCases(stack);

  it("deletes nothing on destroy while it is protected", async () => {
    const before = stack().hetzner.inventory();
    expect(await stack().refused(["destroy", "--yes", "--skip-preview"])).to.include("protect");
    expect(stack().hetzner.inventory()).to.deep.equal(before);
    await stack().expectFleet({ control: 3, workers: 4 });
  });

  it("keeps a protected claim even when told to discard it", async () => {
    const objectStorage = {
      endpoint: "s3.example.com",
      bucket: "skills",
      accessKey: "key",
      secretKey: "secret-key",
      discardBuiltIn: true,
    };
    stack().edit({ objectStorage });
    expect(await stack().refused(["preview"])).to.match(/minio-data[^]*protect/);
    stack().edit({ objectStorage: undefined });
  });

  it("upgrades k3s and Longhorn in place, servers first, with new SSH keys and settings", async () => {
    const ids = stack()
      .servers()
      .map(({ id }) => id);
    const start = stack().cluster.events.length;
    stack().sandbox.env.LONGHORN_MANIFEST = process.env.LONGHORN_MANIFEST?.replace("1.12.0", "1.12.1");
    await stack().up({
      release: { k3s: "v1.36.6+k3s1", longhorn: "v1.12.1" },
      access: { sshKeys: [KEY], sshCidrs: ["203.0.113.7"] },
      k3s: { "kubelet-arg": ["max-pods=200"], "etcd-snapshot-retention": 9 },
    });
    const slots = ["control-1", "control-2", "control-3", "workers-1", "workers-2", "workers-3", "workers-4"];
    expect(updatedSince(start)).to.deep.equal(slots.map((slot) => stack().server(slot).name));
    expect((await stack().nodes()).map(({ status }) => status?.nodeInfo?.kubeletVersion)).to.deep.equal(
      Array(7).fill("v1.36.6+k3s1"),
    );
    expect(fileOn("workers-4", "/etc/clawfleet/authorized_keys")).to.equal(`${KEY}\n`);
    expect(fileOn("workers-4", "/etc/rancher/k3s/config.yaml"))
      .to.include("max-pods=200")
      .and.not.include("etcd-snapshot");
    expect(fileOn("control-2", "/etc/rancher/k3s/config.yaml")).to.include("etcd-snapshot-retention: 9");
    expect(
      stack()
        .hetzner.rulesFor(stack().server("workers-1"))
        ?.find(({ port }) => port === "22")?.source_ips,
    ).to.deep.equal(["203.0.113.7/32"]);
    await eventually(async () => {
      const version = await stack().kubectl(
        "get",
        "settings.longhorn.io/current-longhorn-version",
        "-n",
        "longhorn-system",
        "-o",
        "jsonpath={.value}",
      );
      expect(version).to.equal("v1.12.1");
    });
    expect(
      stack()
        .servers()
        .map(({ id }) => id),
    ).to.deep.equal(ids);
    await stack().expectFleet({ control: 3, workers: 4 });
  });

  it("refuses to take k3s back, or past what Longhorn supports", async () => {
    const start = stack().cluster.events.length;
    expect(await stack().upFails({ "release.k3s": "v1.36.5+k3s1" })).to.include("k3s cannot go back from v1.36.6+k3s1");
    expect(await stack().upFails({ "release.k3s": "v1.37.1+k3s1" })).to.include(
      "Longhorn v1.12.1 supports Kubernetes 1.33 to 1.36",
    );
    expect(updatedSince(start)).to.deep.equal([]);
    stack().edit({ "release.k3s": "v1.36.6+k3s1" });
  });

  it("stops a host change at the node that rolls it back, and finishes it on the next up", async () => {
    const heal = stack().cluster.failHostUpdates(/control-2/);
    const text = await stack().upFails({ access: undefined, k3s: undefined });
    expect(text).to.include(`The update of node ${stack().server("control-2").name} failed`);
    expect(
      ["control-1", "control-2", "workers-1"].map((slot) => fileOn(slot, "/etc/clawfleet/authorized_keys")),
    ).to.deep.equal(["", `${KEY}\n`, `${KEY}\n`]);
    heal();
    await stack().up();
    expect(fileOn("workers-4", "/etc/clawfleet/authorized_keys")).to.equal("");
    expect(fileOn("workers-4", "/etc/rancher/k3s/config.yaml")).to.not.include("max-pods");
    expect(
      stack()
        .hetzner.rulesFor(stack().server("workers-1"))
        ?.map(({ protocol }) => protocol),
    ).to.deep.equal(["icmp"]);
    expect(await stack().kubectl("get", "secrets,jobs", "-n", "kube-system", "-o", "name")).to.not.include(
      "host-update",
    );
  });

  it("lets a deliberate shrink and a replacement through, which starts on the current version", async () => {
    const old = stack().server("workers-1").name;
    const start = stack().cluster.events.length;
    await stack().up({
      "nodePools.workers.count": 3,
      nodes: { "workers-1": { replace: true, serverType: "cpx32", image: "ubuntu-26.04" } },
    });
    const { name, server_type, image } = stack().server("workers-1");
    expect([name === old, server_type.name, image.name]).to.deep.equal([false, "cpx32", "ubuntu-26.04"]);
    expect(
      (await stack().nodes()).find(({ metadata }) => metadata?.name === name)?.status?.nodeInfo?.kubeletVersion,
    ).to.equal("v1.36.6+k3s1");
    expect(updatedSince(start)).to.deep.equal([]);
    await stack().expectFleet({ control: 3, workers: 3 });
    expect(await stack().list("pvc", APP)).to.have.length(5);
  });

  agentPoolCases(stack);

  it("has no secret in plain text in its state, outputs, logs, ConfigMaps or workloads", () => expectNoLeaks(stack()));

  it("is destroyed whole with the API server down, once protection is off", async () => {
    stack().cluster.takeApiDown();
    stack().edit({ protect: false });
    await stack().pulumi(UP);
    await stack().destroy();
    expect(stack().hetzner.inventory()).to.deep.equal([]);
  });
});
