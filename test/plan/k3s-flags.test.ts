import { expect } from "chai";
import { keptBack } from "../../plan/fleet/reservations";
import { problemsOf } from "../support/problems";
import { configOf, planOf, type Settings } from "../support/stack";

const flags = (program: string, ...args: string[]): Settings => ({ k3s: { [`${program}-arg`]: args } });
const refusals = (settings: Settings): string[] => problemsOf(() => planOf(settings));

const NO_FILE = "nothing writes that file";
const REFUSED: [program: string, flag: string, reason: string][] = [
  ["kubelet", "resolv-conf=/etc/other-resolv.conf", NO_FILE],
  ["kubelet", "resolv-conf=/etc/resolv.conf", "loopback"],
  ["kubelet", "config=kubelet.yaml", NO_FILE],
  ["kubelet", "image-credential-provider-bin-dir=/opt/providers", NO_FILE],
  ["kube-apiserver", "authentication-config=/etc/rancher/k3s/login.yaml", NO_FILE],
  ["kube-apiserver", "audit-policy-file=/var/lib/rancher/k3s/server/audit.yaml", NO_FILE],
  ["kube-apiserver", "oidc-ca-file=/var/lib/rancher/k3s/server/tls/oidc.crt", NO_FILE],
  ["kube-apiserver", "a-flag-of-next-year=/etc/something", NO_FILE],
  ["kube-scheduler", "config=/etc/scheduler.yaml", NO_FILE],
  ["etcd", "trusted-ca-file=/etc/ca.pem", NO_FILE],
  ["kubelet", "max-pods=500", "use 254 or fewer"],
  ["kubelet", "max-pods=10", "need room for 35 on each node"],
  ["kubelet", "pods-per-core=2", "need room for 35 on each node"],
  ["kubelet", "cluster-dns=10.96.0.10", "must be 10.43.0.10"],
  ["kubelet", "node-labels=a=b", "use its labels and taints"],
  ["kubelet", "root-dir=/data/kubelet", "must be /var/lib/kubelet"],
  ["kubelet", "system-reserved=memory=1GB", "as Kubernetes writes them"],
  ["kubelet", "eviction-hard=memory.available=1Gi", "memory.available<500Mi"],
  ["kubelet", "reserved-cpus=6", "from 0 to 3"],
  ["kube-proxy", "cluster-cidr=10.244.0.0/16", "must be 10.42.0.0/16"],
  ["kube-apiserver", "service-cluster-ip-range-=10.96.0.0/12", "must be 10.43.0.0/16"],
  ["kube-apiserver", "service-node-port-range=31000-32767", "node ports 30080 to 30443"],
  ["kube-apiserver", "authorization-mode=AlwaysAllow", "keep Node and RBAC"],
  ["kube-apiserver", "disable-admission-plugins=ValidatingAdmissionPolicy", "fences in"],
  ["kube-controller-manager", "node-cidr-mask-size=23", "must be 24"],
  ["etcd", "data-dir=/data/etcd", "clawfleet relies on"],
];

const ACCEPTED: Record<string, string[]> = {
  kubelet: [
    ...["cloud-provider=external", "max-pods=250", "resolv-conf=/run/systemd/resolve/resolv.conf", "resolv-conf="],
    ...["cluster-dns=10.43.0.10", "kubelet-cgroups=/system.slice", "container-log-max-files=3", "max-open-files=9999"],
    ...["eviction-hard=nodefs.available<10%", "kube-reserved=cpu=50m,memory=100Mi,ephemeral-storage=1Gi"],
  ],
  "kube-apiserver": [
    ...["audit-log-path=/var/log/audit.log", "oidc-issuer-url=https://id.example.com/a", "etcd-prefix=/registry"],
    ...["oidc-ca-file=/etc/ssl/certs/ca-certificates.crt", "runtime-config=api/all=true", "profiling=false"],
    ...[
      "service-node-port-range=20000-32767",
      "kubelet-certificate-authority=/var/lib/rancher/k3s/server/tls/server-ca.crt",
    ],
  ],
  "kube-controller-manager": ["node-cidr-mask-size=24", "authorization-always-allow-paths=/healthz,/metrics"],
  etcd: ["quota-backend-bytes=8589934592", "listen-metrics-urls=http://127.0.0.1:2381"],
};

describe("flags for k3s's programs", () => {
  for (const [program, flag, reason] of REFUSED) {
    it(`refuses ${program}'s ${flag}`, () => {
      const lines = refusals(flags(program, "v=2", flag));
      expect(lines.filter((line) => line.startsWith(`k3s.${program}-arg[1] is "`)).join()).to.include(reason);
    });
  }

  for (const [program, args] of Object.entries(ACCEPTED)) {
    it(`accepts those of ${program} that leave the plan true`, () => {
      expect(refusals(flags(program, ...args))).to.deep.equal([]);
    });
  }

  it("merges reservations as the kubelet does", () => {
    const kept = (...args: string[]) => keptBack(configOf(flags("kubelet", ...args)), "agent", 8000);
    expect(kept("v=2")).to.deep.equal({ cpuMilli: 100, memoryMib: 584 });
    expect(kept("system-reserved=memory=1Gi")).to.deep.equal({ cpuMilli: 100, memoryMib: 1224 });
    expect(kept("kube-reserved=cpu=0.5,memory=100Mi")).to.deep.equal({ cpuMilli: 600, memoryMib: 684 });
    expect(kept("eviction-hard=memory.available<10%", "reserved-cpus=0-1")).to.deep.equal({
      cpuMilli: 2000,
      memoryMib: 1184,
    });
  });

  it("counts them against the workloads", () => {
    expect(refusals(flags("kubelet", "kube-reserved=memory=3Gi")).join()).to.match(
      /does not fit the fleet.* what k3s.kubelet-arg reserves/,
    );
    const tight = { workloads: { mysql: { memory: "1792Mi" } } };
    expect(refusals(tight)).to.not.deep.equal([]);
    expect(refusals({ ...tight, ...flags("kubelet", "system-reserved=memory=256Mi") })).to.deep.equal([]);
  });

  it("refuses one that is more than a node has, also where no workload runs", () => {
    const fleet = {
      controlPlane: { serverType: "cpx22", schedulable: false },
      nodePools: { big: { serverType: "cpx62" } },
    };
    expect(refusals({ ...fleet, ...flags("kubelet", "kube-reserved=memory=4Gi") }).join()).to.match(
      /^k3s.kubelet-arg is set, .* no room on a cpx22; .* controlPlane.serverType$/,
    );
  });
});
