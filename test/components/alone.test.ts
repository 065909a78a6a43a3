import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { expect } from "chai";
import { NO_MANIFEST, type Declared } from "../../cli/render/declare";
import { ClawManager, Cluster, deploy, Edge, Fleet, Longhorn, OwnCluster, StepProvider, Trust } from "../../library";
import type { KubernetesCluster } from "../../library";
import { declaredBy, ofKind } from "../support/stack";

const OWN = { cluster: { kubeconfig: "{}" } };
const manifest = NO_MANIFEST;

/** What `use` declares on a cluster with nothing else in it. */
const on = (settings: Record<string, unknown>, use: (cluster: KubernetesCluster) => unknown): Promise<Declared[]> =>
  declaredBy(settings, {}, ({ plan }) => {
    if (plan.kind === "own") return use(new OwnCluster("cluster", plan.cluster));
    const trust = new Trust("trust", { fleet: plan.fleet.name });
    const fleet = new Fleet("fleet", { plan: plan.fleet, userData: trust.userData(plan.boot) });
    return use(
      new Cluster("cluster", { ...plan.cluster, fleet, trust }, { providers: [new StepProvider("steps", {})] }),
    );
  });

const inputsOf = (all: Declared[], kind: string) =>
  Object.fromEntries(ofKind(all, kind).map(({ name, inputs }) => [name, inputs]));

function threeComponents(cluster: KubernetesCluster, cleanUp?: boolean): void {
  const storage = new Longhorn("longhorn", { cluster, manifest, uninstallOnDelete: cleanUp });
  const { frontend, authority } = new ClawManager("clawmanager", { cluster, storage, deleteUserNamespaces: cleanUp });
  new Edge("edge", { cluster, frontend, authority });
}

const cleanUps = (all: Declared[]): Declared[] => [
  ...ofKind(all, "LonghornUninstall"),
  ...ofKind(all, "UserNamespaces"),
];

describe("components that are given little more than a cluster", () => {
  for (const [where, settings] of Object.entries({ "a fleet": {}, "the user's cluster": OWN })) {
    it(`take the defaults of config on ${where}, and the cluster's providers`, async () => {
      const [alone, whole] = [await on(settings, threeComponents), await declaredBy(settings)];
      for (const kind of ["NetworkPolicy", "PersistentVolumeClaim", "Service", "StorageClass"]) {
        expect(inputsOf(alone, kind), kind).to.deep.equal(inputsOf(whole, kind));
      }
      expect(cleanUps(alone).length).to.equal(settings === OWN ? 2 : 0);
      const managed = alone.filter(({ type }) => /^(kubernetes:(?!yaml)|pulumi-nodejs:)/.test(type));
      expect(managed.filter(({ options }) => !options.provider)).to.deep.equal([]);
    });
  }

  it("delete data only as their arguments say", async () => {
    expect(cleanUps(await on(OWN, (cluster) => threeComponents(cluster, false)))).to.deep.equal([]);
    const all = await on({}, (cluster) => threeComponents(cluster, true));
    expect(cleanUps(all)).to.have.length(2);
    // The engine would skip the delete of a step whose parent goes with the cluster.
    const parents = [...ofKind(all, "Longhorn"), ...ofKind(all, "ClawManager")];
    expect(parents.map(({ options }) => options.deletedWith)).to.deep.equal([undefined, undefined]);
  });

  it("take other resources' outputs, and keep the defaults beside what is given", async () => {
    const all = await on({}, (cluster) => {
      const storage = { classes: { singleWriter: "a", shared: "b" }, ready: [] };
      const images = { mysql: pulumi.output("example.com/mysql:8.4"), redis: undefined };
      const app = new ClawManager("app", { cluster, storage, images, volumesGib: { mysql: 77 } });
      const webCidrs = pulumi.output(["198.51.100.0/24"]);
      new Edge("edge", { cluster, frontend: app.frontend, authority: app.authority, webCidrs });
    });
    const text = (kind: string, name: string) => JSON.stringify(inputsOf(all, kind)[name]);
    expect(text("Deployment", "app-mysql")).to.include("example.com/mysql:8.4");
    expect(text("Deployment", "app-clawmanager-redis")).to.include("library/redis:");
    expect(text("PersistentVolumeClaim", "app-mysql-data")).to.include("77Gi");
    expect(text("ConfigMap", "edge-traefik")).to.include("198.51.100.0/24");
  });

  it("say how to get a cluster that they can take defaults from", async () => {
    await declaredBy({}, {}, () => {
      const cluster = new OwnCluster("cluster", { name: "a", kubeconfig: "{}", id: "1" });
      expect(() => new Longhorn("longhorn", { cluster, manifest })).to.throw("Make it with `connectCluster`");
    });
  });
});

describe("a resource of the user's", () => {
  it("waits for the cluster, goes with it, and comes before the final check", async () => {
    const all = await declaredBy({}, {}, (stack) =>
      deploy({ stack, extend: ({ cluster }) => new k8s.core.v1.Namespace("mine", {}, cluster.options) }),
    );
    const { options } = all.find(({ name }) => name === "mine") ?? {};
    expect(options).to.deep.equal({
      provider: "pulumi:providers:kubernetes::cluster",
      dependsOn: ["pulumi-nodejs:dynamic/clawfleet:Gate::gate"],
      deletedWith: "pulumi-nodejs:dynamic/clawfleet:ApiReady::cluster-api",
    });
    expect(ofKind(all, "Seal")[0]?.options.dependsOn).to.include("kubernetes:core/v1:Namespace::mine");
  });
});
