import { expect } from "chai";
import { defaultName } from "../../config/parse";
import { NAME_PATTERN } from "../../config/schema/name";
import { secretRegistries } from "../../plan/fleet/registries";
import { sshKey } from "../support/problems";
import { BACKUPS, configOf, type Settings } from "../support/stack";

const KEY = sshKey(1);

/** What people type, and the canonical form that means the same. */
const SAME: [string, Settings, Settings][] = [
  [
    "numbers and booleans as text",
    { controlPlane: { count: "3", schedulable: "True" }, protect: "yes" },
    { controlPlane: { count: 3 }, protect: true },
  ],
  [
    "case and spaces",
    { controlPlane: { serverType: " CPX42", locations: ["FSN1 "], image: "Ubuntu-26.04" } },
    { controlPlane: { serverType: "cpx42", image: "ubuntu-26.04" } },
  ],
  [
    "a limit as text, and a share with a space",
    { nodePools: { a: { storage: false, maxUnavailable: "3" }, b: { storage: false, maxUnavailable: " 25.0 %" } } },
    { nodePools: { a: { storage: false, maxUnavailable: 3 }, b: { storage: false, maxUnavailable: "25%" } } },
  ],
  ["one value for a list", { controlPlane: { locations: "hel1" } }, { controlPlane: { locations: ["hel1"] } }],
  [
    "a list in one string",
    { controlPlane: { locations: "fsn1, nbg1" } },
    { controlPlane: { locations: ["fsn1", "nbg1"] } },
  ],
  [
    "JSON text",
    { controlPlane: '{"count":3,"locations":"[\\"hel1\\"]"}' },
    { controlPlane: { count: 3, locations: ["hel1"] } },
  ],
  ["keys without a value", { access: null, storage: { replicas: null }, domain: "", nodePools: [] }, {}],
  [
    "bare, repeated and long-winded addresses",
    { access: { webCidrs: ["203.0.113.7", "2001:0DB8:0::/48", "203.0.113.7/32", "2001:db8::1"] } },
    { access: { webCidrs: ["2001:db8::/48", "2001:db8::1/128", "203.0.113.7/32"] } },
  ],
  ["versions without their v", { release: { k3s: "1.36.5+K3S1", longhorn: "1.12.0" } }, {}],
  ["k3s's version as its image tag spells it", { release: { k3s: "v1.36.5-k3s1" } }, {}],
  [
    "a tag for an image",
    { release: { images: { app: "v2026.10.1" } } },
    { release: { images: { app: "ghcr.io/yuan-lab-llm/clawmanager:v2026.10.1" } } },
  ],
  ["a URL for a domain", { domain: "https://Claw.Example.com/" }, { domain: "claw.example.com" }],
  ["a domain that is not ASCII", { domain: "klaue.müller.example." }, { domain: "klaue.xn--mller-kva.example" }],
  [
    "a key file's text",
    { access: { sshKeys: `${KEY} ann@laptop\r\n${sshKey(2)}\n` } },
    { access: { sshKeys: [KEY, sshKey(2)] } },
  ],
  [
    "taints as maps, and labels that YAML reads as other types",
    {
      nodePools: {
        w: {
          taints: [
            { key: "gpu", value: true, effect: "noschedule" },
            { key: "a", effect: "NoExecute" },
          ],
          labels: { ssd: true, rack: 7, none: null },
        },
      },
    },
    { nodePools: { w: { taints: "gpu=true:NoSchedule,a:NoExecute", labels: { ssd: "true", rack: "7", none: "" } } } },
  ],
  [
    "labels as a list, in the forms that taints have",
    {
      nodePools: {
        w: { labels: [{ key: "acme.example/role", value: "db" }, "usage=storage, rack = 7", { ssd: true }] },
      },
    },
    { nodePools: { w: { labels: { "acme.example/role": "db", usage: "storage", rack: "7", ssd: "true" } } } },
  ],
  ["one label as text", { controlPlane: { labels: "tier=gold" } }, { controlPlane: { labels: { tier: "gold" } } }],
  [
    "a time as Pulumi rewrites it",
    { backups: BACKUPS, restore: { from: "old", at: "2026-03-04 06:00:00 +0200 +0200" } },
    { backups: BACKUPS, restore: { from: "old", at: "2026-03-04T04:00Z" } },
  ],
  [
    "sizes",
    { workloads: { app: { cpu: 0.5, memory: "1 GiB" } }, storage: { volumes: { mysql: "10G" } } },
    { workloads: { app: { cpu: "500m", memory: "1024Mi" } }, storage: { volumes: { mysql: "10Gi" } } },
  ],
  [
    "days and times",
    { reboots: { days: "Sat, su", start: "2:00", timeZone: "utc" } },
    { reboots: { days: ["saturday", "sunday"] } },
  ],
  [
    "flags with their dashes",
    { k3s: { "kubelet-arg": "--max-pods=200" } },
    { k3s: { "kubelet-arg": ["max-pods=200"] } },
  ],
  [
    "true for a first replacement",
    { nodes: { "control-1": { replace: "true" } } },
    { nodes: { "control-1": { replace: 1 } } },
  ],
];

describe("config as people type it", () => {
  for (const [what, typed, canonical] of SAME) {
    it(`accepts ${what}`, () => expect(configOf(typed)).to.deep.equal(configOf(canonical)));
  }

  it("yields the values that providers need", () => {
    const { access, workloads, storage } = configOf({
      access: { sshCidrs: "2001:0DB8:0::/48 203.0.113.7", sshKeys: ` ${KEY} a comment` },
      workloads: { app: { cpu: "1.5", memory: "2Gi" } },
      storage: { volumes: { mysql: "1500Mi" } },
    });
    expect([access.sshCidrs, access.sshKeys]).to.deep.equal([["2001:db8::/48", "203.0.113.7/32"], [KEY]]);
    expect([workloads.app.cpu, workloads.app.memory, storage.volumes.mysql]).to.deep.equal([1500, 2048, 2]);
  });

  it("takes labels and taints under Kubernetes's prefixes that the cluster leaves to people", () => {
    const labels = { "node.kubernetes.io/role": "edge", "kubernetes.io/role": "edge" };
    const { edge } = configOf({
      nodePools: { edge: { labels, taints: "node.kubernetes.io/role=edge:NoSchedule" } },
    }).nodePools;
    expect(edge).to.deep.include({
      labels,
      taints: [{ key: "node.kubernetes.io/role", value: "edge", effect: "NoSchedule" }],
    });
  });

  it("takes a server that is named as its bucket is, and Go's own forms in a rewrite", () => {
    const rewrite = { "(?i)^(?P<rest>.*)\\z": "hub/$1", "^\\Qa(\\E": "b" };
    const { backups, registries } = configOf({
      backups: { ...BACKUPS, endpoint: "claw.example.com" },
      registries: { "docker.io": { mirrors: "mirror.example.com", rewrite } },
    });
    expect([backups?.endpoint, registries["docker.io"]?.rewrite]).to.deep.equal(["https://claw.example.com", rewrite]);
  });

  it("keeps a login that YAML 1.1 would take for one of its own marks", () => {
    const text = secretRegistries(configOf({ registries: { "ghcr.io": { username: "=", password: "<<" } } }));
    expect(text).to.include('username: "="').and.include('password: "<<"');
  });

  it("names a fleet after its stack, and keeps stacks with awkward names apart", () => {
    expect(defaultName("clawfleet", "prod")).to.equal("clawfleet-prod");
    const names = ["a_b", "a.b", "A-b", "a-b", "x".repeat(60), "x".repeat(61), "dev-"].map((stack) =>
      defaultName("clawfleet", stack),
    );
    expect(new Set(names).size).to.equal(names.length);
    for (const name of [...names, defaultName("1", "2")]) expect(name).to.match(NAME_PATTERN);
  });
});
