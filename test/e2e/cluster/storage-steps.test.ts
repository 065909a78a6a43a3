import { readFileSync } from "node:fs";
import { expect } from "chai";
import { stringify } from "yaml";
import type { StepContext } from "../../../operations/base/step";
import { CSI_STEPS } from "../../../operations/csi/steps";
import { certManagerReady } from "../../../operations/kubernetes/cert-manager.step";
import { connect, type Kube } from "../../../operations/kubernetes/client";
import { backupTarget } from "../../../operations/longhorn/backup-target.step";
import { awaitHealthyVolumes, evictReplicas, setScheduling } from "../../../operations/longhorn/replicas";
import { storageReady } from "../../../operations/longhorn/storage-ready.step";
import { settingsPatch } from "../../../plan/kubernetes/node-settings";
import { CSI } from "../../../plan/names/csi";
import { HelmChart } from "../../../sandbox/cluster/k3s/helm";
import { Claim, ConfigMap, DaemonSet, kind, Namespace, Node, Pod, Secret } from "../../../sandbox/cluster/kube/kinds";
import {
  BackupTarget,
  LonghornNode,
  namespace,
  Replica,
  Setting,
  Volume,
} from "../../../sandbox/cluster/kube/longhorn";
import { isReady, workload } from "../../../sandbox/cluster/kube/objects";
import { isHealthy } from "../../../sandbox/cluster/longhorn/placement";
import { startS3, type S3 } from "../../../sandbox/s3";
import { failureOf } from "../../components/backups/bucket";
import { referencePath } from "../reference";
import { eventually, Fixture } from "./support";

const CsiNode = kind("storage.k8s.io/v1", "CSINode", "cluster");
const NODES = ["a", "b", "c", "d"];
const TAINT = { key: "db", operator: "Equal", value: "only", effect: "NoSchedule" };

describe("our steps, where Longhorn and k3s are as slow and as stubborn as the real ones", () => {
  let fixture: Fixture;
  let s3: S3;
  let kube: Kube;
  let kubeconfig: string;
  const context = {} as StepContext;
  const seconds = 60;

  async function apply(version: string): Promise<void> {
    const manifest = referencePath(`longhorn-${version}.yaml`);
    const applied = await fixture.kubectl(["apply", "--server-side", "--force-conflicts", "-f", manifest]);
    expect(applied.code, applied.stderr).to.equal(0);
  }
  function ready(changes: object = {}) {
    const olds = { kubeconfig, version: "v1.12.0", replicas: 3, seconds };
    return storageReady.apply({ ...olds, ...changes }, { ...olds, reached: olds.replicas }, context);
  }
  const set = (name: string, value: string) => fixture.patch(Setting, name, { value }, namespace);
  const replicasOf = async (volume: string) =>
    (await fixture.list(Replica, namespace)).filter(({ spec }) => spec.volumeName === volume);
  async function addVolume(name: string, spec: object = {}) {
    const whole = { size: "1024", numberOfReplicas: 3, ...spec };
    await fixture.create(Volume, { metadata: { name, namespace }, spec: whole });
    return eventually(async () => {
      const [first, ...others] = await replicasOf(name);
      expect(others).to.have.length(2);
      return first ?? expect.fail("it has no replica");
    });
  }
  const pods = async (where: string, app: string) =>
    (await fixture.list(Pod, where)).filter(({ metadata }) => metadata.labels?.app === app);
  /** Of the first container of each ready pod. */
  const imagesOf = async (where: string, app: string) => [
    ...new Set((await pods(where, app)).filter(isReady).map(({ spec }) => spec?.containers[0]?.image)),
  ];

  before(async () => {
    s3 = await startS3();
    s3.addBucket("claw");
    s3.addAccount("key", "secret");
    fixture = await Fixture.start(s3.endpoint);
    for (const name of NODES) await fixture.addNode(name, { role: name === "a" ? "founder" : "agent" });
    await fixture.nodesAreReady(...NODES);
    kubeconfig = readFileSync(fixture.clusters.kubeconfigPath, "utf8");
    kube = await connect(kubeconfig);
    await apply("v1.12.0");
    await ready();
  });

  after(() => Promise.all([fixture.stop(), s3.stop()]));

  it("lets a slow reading of the backup target finish, and asks for it once", async () => {
    const url = "s3://claw@fsn1/a/";
    const stringData = {
      AWS_ACCESS_KEY_ID: "key",
      AWS_SECRET_ACCESS_KEY: "secret",
      AWS_ENDPOINTS: "https://s3.invalid",
    };
    await fixture.create(Secret, { metadata: { name: "s3", namespace }, stringData });
    const target = stringify({ "backup-target": url, "backup-target-credential-secret": "s3" });
    await fixture.patch(
      ConfigMap,
      "longhorn-default-resource",
      { data: { "default-resource.yaml": target } },
      namespace,
    );
    const read = () => fixture.get(BackupTarget, "default", namespace);
    await eventually(async () => expect((await read()).status?.available).to.equal(true));
    const { generation = 0 } = (await read()).metadata;
    fixture.clusters.delays.backupSync = 2000;
    await backupTarget.apply({ kubeconfig, url, keys: "new", seconds: 20 }, undefined, context);
    expect((await read()).metadata.generation).to.equal(generation + 1);
  });

  it("lets no node leave while a detached volume lacks a replica", async () => {
    await fixture.remove(Replica, (await addVolume("stopped")).metadata.name, namespace);
    await eventually(async () => expect(await replicasOf("stopped")).to.have.length(2));
    const said = await failureOf(awaitHealthyVolumes(kube, 1));
    await set("offline-replica-rebuilding", "true");
    expect(said).to.include("stopped lacks a replica");
    await awaitHealthyVolumes(kube, seconds);
    expect((await replicasOf("stopped")).filter(isHealthy)).to.have.length(3);
  });

  it("empties a node that holds a failed replica which would never go stale", async () => {
    await addVolume("restored");
    const node = (await replicasOf("restored")).find(({ spec }) => spec.nodeID !== "a")?.spec.nodeID ?? "";
    await fixture.serverAction(node, "poweroff");
    await eventually(async () => {
      const replicas = await replicasOf("restored");
      expect([replicas.length, replicas.filter(isHealthy).length]).to.deep.equal([4, 3]);
    });
    await fixture.serverAction(node, "poweron");
    await fixture.nodesAreReady(node);
    const said = await failureOf(evictReplicas(kube, node, 20));
    await setScheduling(kube, node, { allowScheduling: true, evictionRequested: false });
    expect(said).to.equal("it succeeded");
    expect((await replicasOf("restored")).map(isHealthy)).to.deep.equal([true, true, true]);
  });

  it("gives a pool's volume and a restored volume what release 0.2.0 failed to", async () => {
    const settings = { labels: {}, taints: [], cordon: false };
    await fixture.patch(Node, "d", settingsPatch(await fixture.get(Node, "d"), "1", settings, true));
    await fixture.patch(Volume, "restored", { spec: { fromBackup: "s3://claw@fsn1/a/?backup=b&volume=v" } }, namespace);
    await ready();
    const timeouts = (await fixture.list(Volume, namespace)).map(({ spec }) => spec.staleReplicaTimeout);
    await fixture.remove(Volume, "restored", namespace);
    const disks = (await fixture.list(LonghornNode, namespace)).flatMap(({ spec }) => Object.values(spec.disks ?? {}));
    const reserved = disks.map(({ storageReserved = 0 }) => storageReserved > 2 ** 30);
    expect({ reserved, timeouts }).to.deep.equal({ reserved: [true, true, true, false], timeouts: [30, undefined] });
  });

  it("frees the replicas beyond a lowered count, first on nodes that are cordoned or are to leave", async () => {
    const [cordoned = "", kept = ""] = (await replicasOf("stopped")).filter(isHealthy).map(({ spec }) => spec.nodeID);
    const edited = { metadata: { name: "longhorn" }, provisioner: "driver.longhorn.io" };
    const data = { "storageclass.yaml": stringify({ ...edited, parameters: { numberOfReplicas: "1" } }) };
    await fixture.patch(ConfigMap, "longhorn-storageclass", { data }, namespace);
    await set("node-drain-policy", "always-allow");
    await fixture.patch(Node, cordoned, { spec: { unschedulable: true } });
    await ready({ replicas: 1, staying: [cordoned, kept] });
    await fixture.patch(Node, cordoned, { spec: { unschedulable: false } });
    await eventually(async () => {
      expect((await replicasOf("stopped")).filter(isHealthy).map(({ spec }) => spec.nodeID)).to.deep.equal([kept]);
    }, 10_000);
  });

  it("ends an upgrade of Longhorn only once the new CSI plugin runs", async () => {
    fixture.clusters.delays.driverDeploy = 3000;
    await apply("v1.12.1");
    await ready({ version: "v1.12.1" });
    for (const app of ["longhorn-manager", "longhorn-csi-plugin"]) {
      expect(await imagesOf(namespace, app)).to.deep.equal(["docker.io/longhornio/longhorn-manager:v1.12.1"]);
    }
  });

  it("brings the CSI plugin to a new tainted node while a volume is attached", async () => {
    const resources = { requests: { storage: "1Gi" } };
    const claim = { storageClassName: "longhorn", accessModes: ["ReadWriteOnce"], resources };
    await fixture.create(Claim, { metadata: { name: "data" }, spec: claim });
    const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "data" } }];
    const containers = [{ name: "db", image: "db:1" }];
    await fixture.create(Pod, { metadata: { name: "db" }, spec: { volumes, containers } });
    await fixture.addNode("db", { role: "agent", config: { "node-taint": ["db=only:NoSchedule"] } });
    await fixture.nodesAreReady("db");
    await eventually(async () =>
      expect((await fixture.list(Volume, namespace)).map(({ status }) => status?.state)).to.include("attached"),
    );
    await set("taint-toleration", "db=only:NoSchedule");
    await fixture.patch(
      DaemonSet,
      "longhorn-manager",
      { spec: { template: { spec: { tolerations: [TAINT] } } } },
      namespace,
    );
    await ready({ version: "v1.12.1", tolerations: [TAINT] });
    const plugins = (await pods(namespace, "longhorn-csi-plugin")).filter(isReady);
    expect(plugins.map(({ spec }) => spec?.nodeName)).to.include("db");
  });

  it("leaves the plugin there when the toleration goes, though the manager does not stay", async () => {
    await set("taint-toleration", "");
    await fixture.patch(
      DaemonSet,
      "longhorn-manager",
      { spec: { template: { spec: { tolerations: null } } } },
      namespace,
    );
    await ready({ version: "v1.12.1" });
    const runsThere = async (app: string) => (await pods(namespace, app)).some(({ spec }) => spec?.nodeName === "db");
    await eventually(async () => expect(await runsThere("longhorn-manager")).to.equal(false));
    expect(await runsThere("longhorn-csi-plugin")).to.equal(true);
  });

  it("ends an upgrade of cert-manager only once the new one runs, and says when it does not", async () => {
    const where = "cert-manager";
    const started = (version: string, limit = seconds) =>
      certManagerReady.apply({ kubeconfig, namespace: where, version, seconds: limit }, undefined, context);
    const upgrade = (version: string) => fixture.patch(HelmChart, "cert-manager", { spec: { version } }, "kube-system");
    const chart = { chart: "cert-manager", targetNamespace: where, createNamespace: true, set: { installCRDs: true } };
    const metadata = { name: "cert-manager", namespace: "kube-system" };
    await fixture.create(HelmChart, { metadata, spec: { ...chart, version: "v1.21.0" } });
    await started("v1.21.0");

    fixture.clusters.delays.chartUpgrade = 1000;
    const heal = fixture.clusters.failImage(/cainjector:v1\.21\.1/);
    await upgrade("v1.21.1");
    expect(await failureOf(started("v1.21.1", 3))).to.include("waiting for cert-manager v1.21.1");
    heal();
    await started("v1.21.1");
    expect(await imagesOf(where, "cainjector")).to.deep.equal(["quay.io/jetstack/cert-manager-cainjector:v1.21.1"]);
  });

  it("does not take the registration of Hetzner's old CSI driver for the new one's", async () => {
    const pod = (image: string) => ({ tolerations: [{ operator: "Exists" }], containers: [{ name: "driver", image }] });
    const started = (image: string, limit = seconds) =>
      CSI_STEPS.CsiReady.apply({ kubeconfig, image, seconds: limit }, undefined, context);
    await fixture.create(Namespace, { metadata: { name: CSI.namespace } });
    const where = { name: CSI.node, namespace: CSI.namespace, labels: { app: CSI.node } };
    await fixture.create(DaemonSet, workload({ ...where, pod: pod("driver:1") }));
    for (const { metadata } of await fixture.list(Node)) {
      const drivers = [{ name: CSI.driver, nodeID: metadata.name }];
      await fixture.create(CsiNode, { metadata: { name: metadata.name }, spec: { drivers } });
    }
    await started("driver:1");

    const heal = fixture.clusters.failImage(/^driver:2/);
    await fixture.patch(DaemonSet, CSI.node, { spec: { template: { spec: pod("driver:2") } } }, CSI.namespace);
    expect(await failureOf(started("driver:2", 1))).to.include("Timed out");
    heal();
    await started("driver:2");
    expect(await imagesOf(CSI.namespace, CSI.node)).to.deep.equal(["driver:2"]);
  });
});
