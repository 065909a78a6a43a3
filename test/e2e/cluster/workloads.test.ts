import { X509Certificate } from "node:crypto";
import { expect } from "chai";
import { HelmChart } from "../../../sandbox/cluster/k3s/helm";
import { Claim, Deployment, kind, Pod, Secret, Service, StorageClass } from "../../../sandbox/cluster/kube/kinds";
import { isReady, workload, type Condition } from "../../../sandbox/cluster/kube/objects";
import { writeStandInManifest } from "../../../sandbox/cluster/longhorn/manifest";
import { eventually, Fixture } from "./support";

const Job = kind<{ status?: { succeeded?: number } }>("batch/v1", "Job", "namespaced");
const ClusterIssuer = kind("cert-manager.io/v1", "ClusterIssuer", "cluster");
const Certificate = kind<{ status?: { conditions: Condition[] } }>("cert-manager.io/v1", "Certificate", "namespaced");

describe("the sandbox's cluster: workloads", () => {
  let fixture: Fixture;
  const containers = [{ name: "main", image: "app:1" }];
  const readyReplicas = (name: string, count: number | undefined, namespace?: string) =>
    eventually(async () =>
      expect((await fixture.get(Deployment, name, namespace)).status?.readyReplicas).to.equal(count),
    );

  before(async () => {
    fixture = await Fixture.start();
    await fixture.addNode("cp", { role: "founder", config: { disable: "metrics-server" } });
    for (const name of ["a", "b"]) await fixture.addNode(name, { role: "agent" });
    await fixture.nodesAreReady("cp", "a", "b");
  });

  after(() => fixture.stop());

  afterEach(() => expect(fixture.clusters.incidents.splice(0)).to.deep.equal([]));

  it("runs the components of k3s that are not disabled", async () => {
    await readyReplicas("coredns", 1, "kube-system");
    expect(await fixture.list(Deployment, "kube-system")).to.have.length(1);
    expect((await fixture.get(StorageClass, "local-path")).provisioner).to.equal("rancher.io/local-path");
  });

  it("holds a pod back until its Secret has the key", async () => {
    const env = [{ name: "PASSWORD", valueFrom: { secretKeyRef: { name: "db", key: "password" } } }];
    await fixture.create(Secret, { metadata: { name: "db" }, stringData: { passwd: "x" } });
    await fixture.create(Pod, { metadata: { name: "app" }, spec: { containers: [{ ...containers[0], env }] } });
    await eventually(async () => {
      const { status } = await fixture.get(Pod, "app");
      expect(status).to.include({ phase: "Pending", message: "Secret db has no key password" });
    });

    await fixture.patch(Secret, "db", { stringData: { password: "x" } });
    await eventually(async () => expect(isReady(await fixture.get(Pod, "app"))).to.equal(true));
    await fixture.remove(Pod, "app");
    await eventually(async () => expect(await fixture.list(Pod)).to.deep.equal([]));
  });

  it("completes a Job", async () => {
    await fixture.create(Job, {
      metadata: { name: "once" },
      spec: { template: { spec: { restartPolicy: "Never", containers } } },
    });
    await eventually(async () => expect((await fixture.get(Job, "once")).status?.succeeded).to.equal(1));
  });

  it("counts a balancer's target as healthy only where a node port leads to a ready pod", async () => {
    const labels = { app: "web" };
    const pod = { nodeName: "a", containers };
    await fixture.create(Deployment, workload({ name: "web", namespace: "default", labels, replicas: 1, pod }));
    const spec = { type: "NodePort", selector: labels, ports: [{ port: 80, nodePort: 30080 }] };
    await fixture.create(Service, { metadata: { name: "web" }, spec });
    await fixture.addService(80, 30080);
    const healthyAre = (...names: string[]) =>
      eventually(() => expect(fixture.clusters.healthyTargets("api", 80)).to.have.members(names));

    await healthyAre("cp", "a", "b");
    await fixture.patch(Service, "web", { spec: { externalTrafficPolicy: "Local" } });
    await healthyAre("a");
    const heal = fixture.clusters.failImage("app:1");
    await healthyAre();
    heal();
    await healthyAre("a");
  });

  it("notices Pulumi's field manager on an object that k3s made, and only there", async () => {
    const [label, manager] = [{ metadata: { labels: { mine: "yes" } } }, "?fieldManager=pulumi-kubernetes-1a2b"];
    await fixture.patch(Deployment, "web", label, "default", manager);
    await fixture.patch(Deployment, "coredns", label, "kube-system", manager);
    await eventually(() => expect(fixture.clusters.incidents[0]?.message).to.include("kube-system/coredns"));
    expect(fixture.incidentKinds()).to.deep.equal(["adopted-object"]);
  });

  it("binds a claim under the stand-in for Longhorn's manifest", async () => {
    const applied = await fixture.kubectl(["create", "-f", writeStandInManifest(fixture.dir)]);
    expect(applied.code, applied.stderr).to.equal(0);
    const spec = {
      storageClassName: "longhorn",
      accessModes: ["ReadWriteOnce"],
      resources: { requests: { storage: "1Gi" } },
    };
    await fixture.create(Claim, { metadata: { name: "data" }, spec });
    await eventually(async () => expect((await fixture.get(Claim, "data")).status?.phase).to.equal("Bound"));
  });

  it("installs cert-manager from a HelmChart, and issues and renews a Certificate once its issuer exists", async () => {
    const chart = {
      chart: "cert-manager",
      targetNamespace: "certs",
      createNamespace: true,
      valuesContent: "crds: {enabled: true}",
    };
    await eventually(() =>
      fixture.create(HelmChart, { metadata: { name: "cm", namespace: "kube-system" }, spec: chart }),
    );
    await readyReplicas("cert-manager-webhook", 1, "certs");

    const spec = { secretName: "tls", dnsNames: ["claw.test"], issuerRef: { kind: "ClusterIssuer", name: "acme" } };
    await eventually(() => fixture.create(Certificate, { metadata: { name: "web" }, spec }));
    const readyIs = (status: string) =>
      eventually(async () =>
        expect((await fixture.get(Certificate, "web")).status?.conditions[0]).to.include({ status }),
      );
    await readyIs("False");
    await fixture.create(ClusterIssuer, { metadata: { name: "acme" } });
    await readyIs("True");

    const issued = async () => new X509Certificate(atob((await fixture.get(Secret, "tls")).data?.["tls.crt"] ?? ""));
    const first = await issued();
    expect(first.checkHost("claw.test")).to.equal("claw.test");
    fixture.clusters.renewCertificate("default", "web");
    await eventually(async () => expect((await issued()).serialNumber).not.to.equal(first.serialNumber));
  });

  it("records a fresh cluster on a network whose last one held volumes", async () => {
    await fixture.deleteServer("cp");
    fixture.incidentKinds();
    await fixture.addNode("cp", { role: "founder" });
    expect(fixture.incidentKinds()).to.deep.equal(["refounded"]);
  });
});
