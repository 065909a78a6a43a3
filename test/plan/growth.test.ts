import { expect } from "chai";
import { deployed, edited, refusalOf, type Deployed } from "../support/live";
import { sshKey } from "../support/problems";
import { BACKUPS, stackSettings, type Settings } from "../support/stack";

/** The edits of docs/operations.md, fleet.md and backups.md, for a stack whose workloads run in this pool. */
const edits = (pool: string, slot: string): Settings[] => [
  { "nodePools.workers.count": 6 },
  { "nodePools.workers.count": 3, "storage.replicas": undefined },
  { "nodePools.workers.count": 3, "storage.replicas": 2 },
  { "storage.replicas": 1 },
  { "controlPlane.count": 3 },
  { "controlPlane.count": 5 },
  { "controlPlane.count": 1 },
  { "nodePools.workers.count": 3, "controlPlane.schedulable": false, "controlPlane.generation": 2 },
  { "nodePools.db": { taints: ["db=only:NoSchedule"] }, "workloads.mysql.pool": "db" },
  { "nodePools.hidden": { count: 3, private: true } },
  { "nodePools.disks": { count: 3, volume: "200Gi" } },
  { [`${pool}.serverType`]: "cpx52" },
  { [`${pool}.image`]: "ubuntu-26.04" },
  { [`${pool}.locations`]: ["nbg1"] },
  { [`${pool}.generation`]: 2 },
  { [`${pool}.generation`]: 2, [`${pool}.private`]: true },
  { [`${pool}.generation`]: 2, [`${pool}.volume`]: "200Gi" },
  { [`${pool}.labels`]: { tier: "gold" }, [`${pool}.taints`]: ["spare=yes:PreferNoSchedule"] },
  { nodes: { [slot]: { replace: 1, serverType: "cpx52", image: "ubuntu-26.04" } } },
  { "nodePools.workers.count": 4, nodes: { "workers-1": { cordon: true } } },
  { "nodePools.workers.count": 4, nodes: { "workers-2": { drain: true, graceSeconds: 60 } } },
  { "release.k3s": "v1.36.6+k3s1", "release.longhorn": "v1.12.1", "release.certManager": "v1.21.2" },
  { "release.images.app": "v2026.10.1", "release.images.mysql": "8.4.9" },
  { "storage.volumes.mysql": "20Gi" },
  { "secretGenerations.mysql-password": 2 },
  { access: { sshKeys: [sshKey(1)], apiCidrs: ["203.0.113.7"] } },
  { k3s: { "kubelet-arg": ["max-pods=200"], "etcd-expose-metrics": true } },
  { "network.routes": [{ destination: "192.168.0.0/24", gateway: "10.0.2.2" }] },
  { registries: { "docker.io": { mirrors: ["https://mirror.example.com"] } } },
  { "loadBalancers.extra.shop": { listeners: [{ port: 1883, targetPort: 31883 }], targets: { pools: ["control"] } } },
  { backups: BACKUPS },
  { objectStorage: { ...BACKUPS, discardBuiltIn: true } },
  { protect: false },
];

describe("the edits that the manual describes", () => {
  for (const name of ["dev", "staging", "prod"] as const) {
    it(`are all taken by a live ${name} stack`, async () => {
      const settings = stackSettings(name);
      const stack: Deployed = await deployed(settings);
      const all = name === "dev" ? edits("controlPlane", "control-1") : edits("nodePools.workers", "workers-3");
      const refused = all.map((edit) => [edit, refusalOf(edited(settings, edit), stack)]).filter(([, why]) => why);
      expect(refused).to.deep.equal([]);
    });
  }
});
