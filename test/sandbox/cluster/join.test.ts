import { createHash } from "node:crypto";
import { expect } from "chai";
import { compressed } from "../../../plan/boot/cloud-config";
import { Etcd } from "../../../sandbox/cluster/k3s/etcd";
import { joinProblem, type JoinTarget } from "../../../sandbox/cluster/k3s/join";
import { nodeOf } from "../../../sandbox/cluster/kubelet/registration";
import type { Host } from "../../../sandbox/cluster/model/context";
import { Journal } from "../../../sandbox/cluster/model/journal";
import { parseConfig } from "../../../sandbox/cluster/model/setup";
import { parseEnv, writtenFiles } from "../../../sandbox/cluster/model/user-data";

const serverCa = "the bytes of a CA file\n";
const prefixFor = (ca: string) => `K10${createHash("sha256").update(ca).digest("hex")}::`;
const prefix = prefixFor(serverCa);
const server = "https://10.0.0.10:6443";
const configs = {
  server: { server, token: `${prefix}server:secret`, "agent-token": "lesser", "secrets-encryption": true },
  agent: { server, token: `${prefix}node:lesser` },
};

function hostOf(role: "server" | "agent", edits: object = {}, name = "new"): Host {
  const config = parseConfig(JSON.stringify({ ...configs[role], ...edits }));
  const setup = { name, role, config, version: "v1.36.5+k3s1", joinUrl: server, nodesCidr: "10.0.1.0/24" };
  const type = { architecture: "arm", cores: 4, memory: 8, disk: 80 } as const;
  return { name, setup, files: new Map(), type, address: "10.0.1.2", diskId: "0123456789", live: true, wiped: false };
}

describe("simulated k3s: joining", () => {
  const cluster: JoinTarget = {
    config: hostOf("server").setup.config,
    serverCa,
    names: ["10.0.0.10"],
    members: [hostOf("server", {}, "cp-1")],
    nodeNames: ["cp-1", "worker-1"],
  };

  it("admits servers and agents with their own tokens, secure or short", () => {
    for (const host of [hostOf("server"), hostOf("agent"), hostOf("agent", { token: "lesser" })]) {
      expect(joinProblem(host.setup, cluster)).to.equal(undefined);
    }
  });

  const refusals: [string, Host, string][] = [
    [
      "a hash of the CA without its newline",
      hostOf("agent", { token: `${prefixFor(serverCa.trim())}node:lesser` }),
      "CA hash",
    ],
    ["a wrong password", hostOf("agent", { token: `${prefix}node:secret` }), "password is wrong"],
    ["no token", hostOf("agent", { token: "" }), "password is wrong"],
    ["a server with the agent token", hostOf("server", { token: configs.agent.token }), "may not join as server"],
    ["an address outside tls-san", hostOf("agent", { server: "https://10.0.0.11:6443" }), "tls-san"],
    ["a server with other settings", hostOf("server", { "secrets-encryption": false }), "secrets-encryption"],
    ["a server that alone disables servicelb", hostOf("server", { disable: "traefik,servicelb" }), "disable"],
    ["a server that alone serves metrics", hostOf("server", { "supervisor-metrics": true }), "supervisor-metrics"],
    ["the name of a member", hostOf("server", {}, "cp-1"), "still an etcd member"],
    ["the name of a Node", hostOf("agent", {}, "worker-1"), "node password"],
  ];
  for (const [what, host, reason] of refusals) {
    it(`refuses ${what}`, () => expect(joinProblem(host.setup, cluster)).to.include(reason));
  }

  it("keeps servers waiting while a member is dead, but not agents", () => {
    const ailing = { ...cluster, members: [...cluster.members, { ...hostOf("server", {}, "cp-2"), live: false }] };
    expect(joinProblem(hostOf("server").setup, ailing)).to.include("cp-2 is down");
    expect(joinProblem(hostOf("agent").setup, ailing)).to.equal(undefined);
  });
});

describe("simulated k3s: the kubelet's flags", () => {
  it("subtracts every reservation from the server's size", () => {
    const args = ["system-reserved=cpu=100m,memory=1Gi", "kube-reserved=cpu=0.4", "eviction-hard=memory.available<25%"];
    const { allocatable } = nodeOf(hostOf("agent", { "kubelet-arg": args })).status;
    expect(allocatable).to.include({ cpu: "3500m", memory: `${5 * 2 ** 20}Ki` });
  });

  it("takes the labels that a kubelet may set", () => {
    const given = [
      "topology.kubernetes.io/zone=fsn1",
      "node.kubernetes.io/pool=a",
      "node.longhorn.io/x=",
      "notk8s.io/y=z",
    ];
    expect(nodeOf(hostOf("server", { "node-label": given })).metadata.labels).to.include({
      "topology.kubernetes.io/zone": "fsn1",
      "node.longhorn.io/x": "",
      "kubernetes.io/arch": "arm64",
      "node-role.kubernetes.io/control-plane": "true",
    });
  });

  const fatal = [
    { "node-label": "node-role.kubernetes.io/worker=true" },
    { "node-label": "pool=two words" },
    { "node-taint": "dedicated=agents" },
    { "kubelet-arg": "system-reserved=memory=1GB" },
    { "kubelet-arg": "system-reserved=cpu=5" },
  ];
  for (const config of fatal) {
    it(`dies of ${JSON.stringify(config)}`, () => expect(() => nodeOf(hostOf("agent", config))).to.throw());
  }
});

describe("simulated k3s: etcd", () => {
  it("records a removal that costs the quorum, and keeps its last member", () => {
    const journal = new Journal();
    const etcd = new Etcd(journal);
    const [a, b, dead] = [hostOf("server", {}, "a"), hostOf("server", {}, "b"), { ...hostOf("server"), live: false }];
    for (const host of [a, b, dead]) etcd.add(host);
    expect(etcd.hasQuorum).to.equal(true);
    etcd.remove(b);
    expect(journal.incidents.map(({ kind }) => kind)).to.deep.equal(["quorum-lost"]);
    expect([etcd.remove(dead), etcd.remove(a)]).to.deep.equal([true, false]);
  });

  it("records the loss of a stopped member that the quorum needs", () => {
    const journal = new Journal();
    const etcd = new Etcd(journal);
    const stopped = { ...hostOf("server"), live: false };
    for (const host of [hostOf("server", {}, "a"), stopped]) etcd.add(host);
    etcd.guardQuorum("a deletion", () => (stopped.wiped = true));
    expect(journal.incidents.map(({ kind }) => kind)).to.deep.equal(["quorum-lost"]);
  });
});

describe("simulated cloud-init", () => {
  it("writes plain and encoded files, but only under its header", () => {
    const body = "write_files: [{path: /a, content: one}, {path: /b, encoding: b64, content: dHdvCg==}]";
    expect(Object.fromEntries(writtenFiles(`#cloud-config\n${body}`))).to.deep.equal({ "/a": "one", "/b": "two\n" });
    expect(writtenFiles(body).size).to.equal(0);
  });

  it("unpacks what clawfleet compresses, but not base64 with a line break", () => {
    const packed = compressed("#cloud-config\nwrite_files: [{path: /a, content: één}]");
    expect(packed).to.match(/^H4sI/);
    expect(Object.fromEntries(writtenFiles(packed))).to.deep.equal({ "/a": "één" });
    expect(compressed(packed)).to.equal(packed);
    expect(writtenFiles(`${packed}\n`).size).to.equal(0);
  });

  it("reads quoted values as a shell does", () => {
    expect(parseEnv("A='x y'\nB=''\nC='it'\\''s'\nD='one\nE=two'\n")).to.deep.equal({
      A: "x y",
      B: "",
      C: "it's",
      D: "one\nE=two",
    });
  });
});
