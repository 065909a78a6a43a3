import { expect } from "chai";
import { Claim, ConfigMap, PersistentVolume, Pod, Secret, type PodObject } from "../../../sandbox/cluster/kube/kinds";
import { driver, namespace as longhorn, Volume } from "../../../sandbox/cluster/kube/longhorn";
import { obstacleOf } from "../../../sandbox/cluster/kubelet/verdict";
import { FakeObjects } from "./objects";

describe("simulated kubelet: what holds a pod back", () => {
  const namespace = "app";
  let objects: FakeObjects;

  const pod = (spec: object, name = "pod") =>
    objects.put(Pod, { metadata: { name, namespace }, spec: { nodeName: "a", containers: [], ...spec } });
  const problem = (spec: object, started: PodObject[] = []) => obstacleOf(pod(spec), objects, started)?.message;
  const env = (valueFrom: object) => ({ containers: [{ env: [{ name: "X", valueFrom }] }] });
  const mount = { volumes: [{ persistentVolumeClaim: { claimName: "data" } }] };
  const claim = (phase: string, mode: string) =>
    objects.put(Claim, {
      metadata: { name: "data", namespace },
      spec: { volumeName: "pv", accessModes: [mode] },
      status: { phase },
    });
  const volume = (robustness: string) =>
    objects.put(Volume, { metadata: { name: "pv", namespace: longhorn }, status: { robustness } });

  beforeEach(() => {
    objects = new FakeObjects();
    objects.put(Secret, { metadata: { name: "db", namespace }, data: { password: "" } });
    objects.put(ConfigMap, { metadata: { name: "elsewhere", namespace: "other" } });
    objects.put(PersistentVolume, { metadata: { name: "pv" }, spec: { csi: { driver, volumeHandle: "pv" } } });
    for (const nodeName of ["a", "b"]) {
      const metadata = { name: nodeName, namespace: longhorn, labels: { app: "longhorn-csi-plugin" } };
      objects.put(Pod, { metadata, spec: { nodeName }, status: { conditions: [{ type: "Ready", status: "True" }] } });
    }
    claim("Bound", "ReadWriteOnce");
    volume("degraded");
  });

  const cases: [string, object, string | undefined][] = [
    ["a key that exists", env({ secretKeyRef: { name: "db", key: "password" } }), undefined],
    ["a missing key", env({ secretKeyRef: { name: "db", key: "user" } }), "Secret db has no key user"],
    ["an optional key", env({ secretKeyRef: { name: "db", key: "user", optional: true } }), undefined],
    [
      "another namespace's map",
      env({ configMapKeyRef: { name: "elsewhere", key: "k" } }),
      "ConfigMap elsewhere does not exist",
    ],
    [
      "an init container's envFrom",
      { initContainers: [{ envFrom: [{ secretRef: { name: "x" } }] }] },
      "Secret x does not exist",
    ],
    [
      "a volume's item",
      { volumes: [{ secret: { secretName: "db", items: [{ key: "ca" }] } }] },
      "Secret db has no key ca",
    ],
    [
      "a projection",
      { volumes: [{ projected: { sources: [{ configMap: { name: "x" } }] } }] },
      "ConfigMap x does not exist",
    ],
    ["a degraded volume", mount, undefined],
    [
      "a node with no plugin",
      { ...mount, nodeName: "c" },
      "claim data cannot be mounted: the CSI plugin does not run on node c",
    ],
  ];
  for (const [what, spec, expected] of cases) {
    it(`${expected ? "stops at" : "accepts"} ${what}`, () => expect(problem(spec)).to.equal(expected));
  }

  it("stops at an unbound claim", () => {
    claim("Pending", "ReadWriteOnce");
    expect(problem(mount)).to.equal("claim data is not bound");
  });

  it("stops at a faulted volume", () => {
    volume("faulted");
    expect(problem(mount)).to.include("no healthy replica");
  });

  it("shares a single-writer volume within a node only", () => {
    const holder = pod({ ...mount, nodeName: "b" }, "holder");
    expect(problem(mount, [holder])).to.include("pod holder holds it on node b");
    expect(problem({ ...mount, nodeName: "b" }, [holder])).to.equal(undefined);
    claim("Bound", "ReadWriteMany");
    expect(problem(mount, [holder])).to.equal(undefined);
  });
});
