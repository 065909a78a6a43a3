import { X509Certificate } from "node:crypto";
import { expect } from "chai";
import { HelmChart } from "../../../sandbox/cluster/k3s/helm";
import { Claim, Deployment, kind, Pod, Secret, Service, StorageClass } from "../../../sandbox/cluster/kube/kinds";
import { type Condition, isReady, workload } from "../../../sandbox/cluster/kube/objects";
import { writeStandInManifest } from "../../../sandbox/cluster/longhorn/manifest";
import { Bench, eventually } from "./bench";

const Job = kind<{ status?: { succeeded?: number } }>("batch/v1", "Job", "namespaced");
const ClusterIssuer = kind("cert-manager.io/v1", "ClusterIssuer", "cluster");
const Certificate = kind<{ status?: { conditions: Condition[] } }>("cert-manager.io/v1", "Certificate", "namespaced");

describe("the sandbox's cluster: workloads", () => {
  let bench: Bench;
  const containers = [{ name: "main", image: "app:1" }];
  const readyReplicas = (name: string, count: number | undefined, namespace?: string) =>
    eventually(async () =>
      expect((await bench.get(Deployment, name, namespace)).status?.readyReplicas).to.equal(count),
    );

  before(async () => {
    bench = await Bench.start();
    await bench.addNode("cp", { role: "founder", config: { disable: "metrics-server" } });
    for (const name of ["a", "b"]) await bench.addNode(name, { role: "agent" });
    await bench.nodesAreReady("cp", "a", "b");
  });

  after(() => bench.stop());

  afterEach(() => expect(bench.clusters.incidents.splice(0)).to.deep.equal([]));

  it("runs the components of k3s that are not disabled", async () => {
    await readyReplicas("coredns", 1, "kube-system");
    expect(await bench.list(Deployment, "kube-system")).to.have.length(1);
    expect((await bench.get(StorageClass, "local-path")).provisioner).to.equal("rancher.io/local-path");
  });

  it("holds a pod back until its Secret has the key", async () => {
    const env = [{ name: "PASSWORD", valueFrom: { secretKeyRef: { name: "db", key: "password" } } }];
    await bench.create(Secret, { metadata: { name: "db" }, stringData: { passwd: "x" } });
    await bench.create(Pod, { metadata: { name: "app" }, spec: { containers: [{ ...containers[0], env }] } });
    await eventually(async () => {
      const { status } = await bench.get(Pod, "app");
      expect(status).to.include({ phase: "Pending", message: "Secret db has no key password" });
    });

    await bench.patch(Secret, "db", { stringData: { password: "x" } });
    await eventually(async () => expect(isReady(await bench.get(Pod, "app"))).to.equal(true));
    await bench.remove(Pod, "app");
    await eventually(async () => expect(await bench.list(Pod)).to.deep.equal([]));
  });

  it("completes a Job", async () => {
    await bench.create(Job, {
      metadata: { name: "once" },
      spec: { template: { spec: { restartPolicy: "Never", containers } } },
    });
    await eventually(async () => expect((await bench.get(Job, "once")).status?.succeeded).to.equal(1));
  });

  it("counts a balancer's target as healthy only where a node port leads to a ready pod", async () => {
    const labels = { app: "web" };
    const pod = { nodeName: "a", containers };
    await bench.create(Deployment, workload({ name: "web", namespace: "default", labels, replicas: 1, pod }));
    const spec = { type: "NodePort", selector: labels, ports: [{ port: 80, nodePort: 30080 }] };
    await bench.create(Service, { metadata: { name: "web" }, spec });
    await bench.addService(80, 30080);
    const healthyAre = (...names: string[]) =>
      eventually(() => expect(bench.clusters.healthyTargets("api", 80)).to.have.members(names));

    await healthyAre("cp", "a", "b");
    await bench.patch(Service, "web", { spec: { externalTrafficPolicy: "Local" } });
    await healthyAre("a");
    const heal = bench.clusters.failImage("app:1");
    await healthyAre();
    heal();
    await healthyAre("a");
  });

  it("notices Pulumi's field manager on an object that k3s made, and only there", async () => {
    const [label, manager] = [{ metadata: { labels: { mine: "yes" } } }, "?fieldManager=pulumi-kubernetes-1a2b"];
    await bench.patch(Deployment, "web", label, "default", manager);
    await bench.patch(Deployment, "coredns", label, "kube-system", manager);
    await eventually(() => expect(bench.clusters.incidents[0]?.message).to.include("kube-system/coredns"));
    expect(bench.incidentKinds()).to.deep.equal(["adopted-object"]);
  });

  it("binds a claim under the stand-in for Longhorn's manifest", async () => {
    const applied = await bench.kubectl(["create", "-f", writeStandInManifest(bench.dir)]);
    expect(applied.code, applied.stderr).to.equal(0);
    const spec = {
      storageClassName: "longhorn",
      accessModes: ["ReadWriteOnce"],
      resources: { requests: { storage: "1Gi" } },
    };
    await bench.create(Claim, { metadata: { name: "data" }, spec });
    await eventually(async () => expect((await bench.get(Claim, "data")).status?.phase).to.equal("Bound"));
  });

  it("installs cert-manager from a HelmChart, and issues and renews a Certificate once its issuer exists", async () => {
    const chart = {
      chart: "cert-manager",
      targetNamespace: "certs",
      createNamespace: true,
      valuesContent: "crds: {enabled: true}",
    };
    await eventually(() =>
      bench.create(HelmChart, { metadata: { name: "cm", namespace: "kube-system" }, spec: chart }),
    );
    await readyReplicas("cert-manager-webhook", 1, "certs");

    const spec = { secretName: "tls", dnsNames: ["claw.test"], issuerRef: { kind: "ClusterIssuer", name: "acme" } };
    await eventually(() => bench.create(Certificate, { metadata: { name: "web" }, spec }));
    const readyIs = (status: string) =>
      eventually(async () =>
        expect((await bench.get(Certificate, "web")).status?.conditions[0]).to.include({ status }),
      );
    await readyIs("False");
    await bench.create(ClusterIssuer, { metadata: { name: "acme" } });
    await readyIs("True");

    const issued = async () => new X509Certificate(atob((await bench.get(Secret, "tls")).data?.["tls.crt"] ?? ""));
    const first = await issued();
    expect(first.checkHost("claw.test")).to.equal("claw.test");
    bench.clusters.renewCertificate("default", "web");
    await eventually(async () => expect((await issued()).serialNumber).not.to.equal(first.serialNumber));
  });

  it("records a fresh cluster on a network whose last one held volumes", async () => {
    await bench.deleteServer("cp");
    bench.incidentKinds();
    await bench.addNode("cp", { role: "founder" });
    expect(bench.incidentKinds()).to.deep.equal(["refounded"]);
  });
});
