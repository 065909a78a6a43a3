import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import type { V1Deployment } from "@kubernetes/client-node";
import { expect } from "chai";
import { MASK, type Declared } from "../../cli/render/declare";
import { SECRET_NAMES, type SecretName } from "../../config/schema/secrets";
import { writeStandInManifest } from "../../sandbox/cluster/longhorn/manifest";
import { declaredBy, ofKind, stackSettings } from "../support/stack";

const idOf = ({ type, name }: Declared): string => `${type}::${name}`;
const deploymentsOf = (all: Declared[]) => ofKind(all, "Deployment").map(({ inputs }) => inputs as V1Deployment);

describe("the program", () => {
  const dir = mkdtempSync(path.join(tmpdir(), "clawfleet-test-"));
  const manifest = writeStandInManifest(dir);
  const settings = { ...stackSettings("prod"), secrets: { "jwt-secret": "supplied-by-the-user" } };
  let prod: Declared[];
  before(async () => (prod = await declaredBy(settings, { manifest })));
  after(() => rmSync(dir, { recursive: true }));

  /** Everything that must exist before this resource. */
  function ancestors(id: string, found = new Set<string>()): Set<string> {
    const { dependsOn = [], provider, parent } = prod.find((resource) => idOf(resource) === id)?.options ?? {};
    for (const other of [dependsOn, provider ?? [], parent ?? []].flat()) {
      if (!found.has(other)) ancestors(other, found.add(other));
    }
    return found;
  }
  const named = (kind: string, name: string): string =>
    ofKind(prod, kind)
      .filter((one) => one.name === name)
      .map(idOf)
      .join();

  it("masks user data, kubeconfigs and secrets, supplied ones too", () => {
    for (const { inputs } of ofKind(prod, "Server")) expect(inputs.userData).to.equal(MASK);
    for (const { inputs } of prod.filter((one) => "kubeconfig" in one.inputs)) expect(inputs.kubeconfig).to.equal(MASK);
    expect(JSON.stringify(prod)).to.not.match(/supplied-by-the-user|\.(result|privateKeyPem|bcryptHash)\b[^"]*>/);
  });

  it("protects the claims, the network and the seal, and nothing that a shrink deletes", () => {
    const guarded = prod.filter(({ options }) => options.protect).map(({ type }) => type.split(":").at(-1));
    expect(guarded).to.have.members(["Network", "Seal", ...Array<string>(5).fill("PersistentVolumeClaim")]);
  });

  it("puts the guard before every server, and the seal after everything at Hetzner or in the cluster", () => {
    for (const server of ofKind(prod, "Server"))
      expect([...ancestors(idOf(server))]).to.include(named("Guard", "guard"));
    const real = prod
      .filter(({ type }) => /^(hcloud|kubernetes):/.test(type) && !type.endsWith(":ConfigFile"))
      .map(idOf);
    expect([...ancestors(named("Seal", "seal"))]).to.include.members(real);
  });

  it("has few enough paths below the seal for the engine to walk them all", () => {
    const counts = new Map<string, number>();
    function paths(id: string): number {
      const { dependsOn = [], provider = [], deletedWith = [] } = prod.find((one) => idOf(one) === id)?.options ?? {};
      if (!counts.has(id))
        counts.set(
          id,
          [dependsOn, provider, deletedWith].flat().reduce((sum, other) => sum + paths(other), 1),
        );
      return counts.get(id) ?? 0;
    }
    expect(paths(named("Seal", "seal"))).to.be.below(3e6);
  });

  it("lets every Kubernetes object go with the cluster, and none come before it is founded", () => {
    for (const object of prod.filter(({ type }) => type.startsWith("kubernetes:") && !type.endsWith(":ConfigFile"))) {
      expect(object.options.deletedWith, object.name).to.equal(named("ApiReady", "cluster-api"));
      expect(object.options.provider, object.name).to.equal("pulumi:providers:kubernetes::cluster");
    }
    const members = ofKind(prod, "Member").map(idOf);
    expect([...ancestors("pulumi:providers:kubernetes::cluster")]).to.include.members([
      named("PlacementGroup", "cluster-founded"),
      ...members,
    ]);
  });

  it("makes claims wait for Longhorn's driver, and the app's Services for the bootstrap", () => {
    for (const claim of ofKind(prod, "PersistentVolumeClaim"))
      expect([...ancestors(idOf(claim))]).to.include(named("StorageReady", "longhorn-ready"));
    for (const name of ["frontend", "gateway", "egress-proxy"]) {
      expect([...ancestors(named("Service", `clawmanager-${name}`))]).to.include(named("Job", "clawmanager-bootstrap"));
    }
  });

  it("makes Longhorn's CRDs ahead of its manager, the app and the edge, and starts the manager's pulls before them", () => {
    const crds = ofKind(prod, "CustomResourceDefinition").map(idOf);
    expect(crds).to.have.length.above(5);
    const manager = named("DaemonSet", "longhorn-system/longhorn-manager");
    for (const later of [manager, named("Namespace", "clawmanager-namespace"), named("Namespace", "edge-namespace")])
      expect([...ancestors(later)]).to.include.members(crds);
    const pulls = ofKind(prod, "Prefetch").find(({ name }) => name === "longhorn-prefetch");
    expect(pulls?.inputs.images).to.deep.equal(["docker.io/longhornio/longhorn-manager:v1.12.0"]);
    expect([...ancestors(named("Prefetch", "longhorn-prefetch"))].filter((id) => crds.includes(id))).to.deep.equal([]);
  });

  it("declares a manifest of the user's that has a workload of another kind", async () => {
    const job = { apiVersion: "batch/v1", kind: "Job", metadata: { name: "extra" }, spec: { template: { spec: {} } } };
    const longer = path.join(dir, "longer.yaml");
    writeFileSync(longer, `${readFileSync(manifest, "utf8")}---\n${JSON.stringify(job)}\n`);
    expect(ofKind(await declaredBy({}, { manifest: longer }), "Job").map(({ name }) => name)).to.include("extra");
  });

  it("has no server but the founder depend on more of the trust than a token holds", () => {
    const [founder, ...others] = ofKind(prod, "Server").map(({ options }) =>
      (options.dependsOn ?? []).filter((id) => id.includes("::trust-")).map((id) => id.replace(/.*::trust-/, "")),
    );
    expect(founder).to.include.members(["client-ca", "service"]);
    expect(others.map((names) => names.sort().join())).to.deep.equal(
      Array(6).fill("agent-token,server-ca,server-token"),
    );
  });

  it("finds no drift in a new stack, whose time would make every render differ", () => {
    expect(prod.filter(({ inputs }) => "driftAt" in inputs).map(idOf)).to.deep.equal([]);
  });

  it("puts no path of this machine into state", () => {
    const stubs = prod.flatMap(({ inputs }) => (typeof inputs.__provider === "string" ? [inputs.__provider] : []));
    expect(stubs).to.have.length.above(10);
    for (const stub of stubs) expect(stub).to.include('resolve("components/steps/provider")');
  });

  it("gives every workload of ours a pinned image, requests, limits and probes, and only the app a token", () => {
    const ours = deploymentsOf(prod).filter(({ metadata }) => metadata?.namespace !== "longhorn-system");
    expect(ours).to.have.length(9);
    for (const { metadata, spec } of ours) {
      const pod = spec?.template.spec;
      const [container] = pod?.containers ?? [];
      expect(container?.image).to.match(/:(v?\d|RELEASE)/);
      expect(container).to.include.keys("readinessProbe", "livenessProbe");
      expect(
        [container?.resources?.requests, container?.resources?.limits].map((one) => Object.keys(one ?? {})),
      ).to.deep.equal(Array(2).fill(["cpu", "memory"]));
      expect(pod?.automountServiceAccountToken).to.equal(metadata?.name === "clawmanager-app");
      const singleWriter =
        pod?.volumes?.some(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName.endsWith("-data")) ?? false;
      expect(spec?.strategy?.type === "Recreate", metadata?.name).to.equal(singleWriter);
    }
  });

  it("changes no other node's resources when a pool is added", async () => {
    const nodePools = { aaa: { count: 11 }, ...(stackSettings("prod").nodePools as object) };
    const grown = await declaredBy({ ...settings, nodePools }, { manifest });
    const ofNodes = (all: Declared[]) =>
      [...ofKind(all, "Server"), ...ofKind(all, "Member")].filter(({ name }) => !name.includes("aaa"));
    expect(ofNodes(grown)).to.deep.equal(ofNodes(prod));
    expect(ofKind(grown, "PlacementGroup").filter(({ name }) => name.includes("aaa"))).to.have.length(2);
  });

  const CONSUMERS: Record<SecretName, string> = {
    "mysql-root-password": "mysql",
    "mysql-password": "app bootstrap mysql",
    "jwt-secret": "app bootstrap",
    "runtime-agent-control-token": "app hermes-runtime openclaw-runtime",
    "runtime-agent-report-token": "app hermes-runtime openclaw-runtime",
    "openclaw-gateway-token": "app openclaw-runtime",
    "minio-root-user": "bucket minio",
    "minio-root-password": "bucket minio",
    "minio-access-key": "app bootstrap bucket",
    "minio-secret-key": "app bootstrap bucket",
    "platform-redis-password": "app redis",
    "team-redis-password": "app team-redis",
    "admin-password": "bootstrap",
  };

  const podsOf = (all: Declared[]) => [...ofKind(all, "Deployment"), ...ofKind(all, "Job")];
  const shortNames = (pods: Declared[]): string =>
    pods
      .map(({ name }) => name.replace("clawmanager-", ""))
      .sort()
      .join(" ");

  it("gives each secret only to those that need it", () => {
    for (const name of SECRET_NAMES) {
      const key = `"key":"${name === "admin-password" ? `${name}-hash` : name}"`;
      expect(shortNames(podsOf(prod).filter(({ inputs }) => JSON.stringify(inputs).includes(key))), name).to.equal(
        CONSUMERS[name],
      );
    }
  });

  it("restarts the consumers of a rotated secret, and only those", async () => {
    const before = podsOf(prod).map(({ inputs }) => JSON.stringify(inputs));
    for (const name of ["mysql-root-password", "runtime-agent-report-token", "admin-password"] as const) {
      const after = podsOf(await declaredBy({ ...settings, secretGenerations: { [name]: 2 } }, { manifest }));
      expect(shortNames(after.filter(({ inputs }, i) => JSON.stringify(inputs) !== before[i])), name).to.equal(
        CONSUMERS[name],
      );
    }
  });

  it("has Longhorn tolerate the tainted pools that hold or mount volumes, and no others", async () => {
    const tainted = (name: string, storage: boolean) => ({ [name]: { storage, taints: `${name}=only:NoSchedule` } });
    const nodePools = { ...tainted("holds", true), ...tainted("mounts", false), ...tainted("neither", false) };
    const all = await declaredBy(
      { nodePools, workloads: { mysql: { pool: "mounts" }, edge: { pool: "neither" } } },
      { manifest },
    );
    const of = (name: string) =>
      JSON.stringify(all.find((one) => one.name === name && /DaemonSet|ConfigMap|Deployment/.test(one.type))?.inputs);
    expect(of("longhorn-system/longhorn-manager"))
      .to.match(/"holds".*"mounts"/)
      .and.not.include("neither");
    expect(of("longhorn-system/longhorn-default-setting")).to.include(
      "taint-toleration: holds=only:NoSchedule;mounts=only:NoSchedule\\n",
    );
    expect(of("clawmanager-mysql")).to.include('"clawfleet/pool":"mounts"').and.include('"key":"mounts"');
  });
});
