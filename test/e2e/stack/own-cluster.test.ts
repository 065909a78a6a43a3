import type { V1PersistentVolumeClaim, V1Service, V1StorageClass } from "@kubernetes/client-node";
import { expect } from "chai";
import { addUserClaim } from "./claims";
import { expectNoChanges } from "./expectations";
import { APP, changedKeys, eventually, UP, useStack } from "./harness";

const DESTROY = ["destroy", "--yes", "--skip-preview"];

describe("a cluster that the user brings", () => {
  const stack = useStack("dev", async (own) => {
    own.edit({ controlPlane: undefined, storage: undefined });
    await own.useBareCluster();
  });
  const names = async (kind: string) => (await stack().kubectl("get", kind, "-o", "name")).trim().split("\n");
  const leftOver = async () => [...(await names("namespaces,crds,pv,clusterroles,validatingadmissionpolicies"))].sort();
  let before: string[];

  it("gets Longhorn and ClawManager from a kubeconfig alone, with no request to Hetzner", async () => {
    before = await leftOver();
    await stack().up({}, { env: { HCLOUD_TOKEN: "" } });
    await stack().expectAllAvailable();
    expect(stack().hetzner.requests).to.deep.equal([]);
    expect((await stack().outputs()).url).to.equal("https://localhost:8443");
    const classes = await stack().list<V1StorageClass>("storageclasses");
    const defaults = classes.filter(
      ({ metadata }) => metadata?.annotations?.["storageclass.kubernetes.io/is-default-class"],
    );
    expect(defaults.map(({ metadata }) => metadata?.name)).to.deep.equal(["standard"]);
    const { code, stdout } = await stack().npm("status");
    expect(code, stdout).to.equal(0);
  });

  it("takes a change, and then has none", async () => {
    const revisions = await stack().revisions();
    await stack().up({
      "cluster.web": { address: "203.0.113.9", proxyFrom: "10.9.0.0/24", annotations: { "lb/kind": "tcp" } },
    });
    expect(changedKeys(revisions, await stack().revisions())).to.deep.equal(["traefik"]);
    const [service] = await stack().list<V1Service>("services", "clawfleet-edge");
    expect([service?.spec?.type, service?.metadata?.annotations?.["lb/kind"]]).to.deep.equal(["LoadBalancer", "tcp"]);
    await expectNoChanges(stack());
  });

  it("is not shared with a second stack", async () => {
    const { kubeconfig } = await stack().outputs();
    const other = await stack().another("other", {
      controlPlane: undefined,
      storage: undefined,
      cluster: { kubeconfig },
    });
    expect(await other.refused(UP)).to.include("but the stack clawfleet-dev is deployed there");
  });

  it("keeps Longhorn while someone else has a volume on it, and then uninstalls it and leaves nothing", async () => {
    await addUserClaim(stack(), 1, "clawreef-1-pvc");
    const spec = {
      accessModes: ["ReadWriteOnce"],
      storageClassName: "longhorn",
      resources: { requests: { storage: "1Gi" } },
    };
    const theirs = {
      apiVersion: "v1",
      kind: "PersistentVolumeClaim",
      metadata: { name: "theirs", namespace: "default" },
      spec,
    };
    await stack().kubectl("apply", "-f", stack().file("theirs.json", theirs));
    await eventually(() => stack().cluster.writeVolume("default", "theirs", "precious"));
    expect(await stack().refused(DESTROY)).to.include("such as default/theirs, are on Longhorn");
    expect(stack().cluster.readVolume("default", "theirs")).to.equal("precious");

    await stack().kubectl("delete", "pvc", "theirs", "-n", "default");
    await stack().destroy();
    expect(await leftOver()).to.deep.equal(before);
  });

  it("uses named classes in place of Longhorn", async () => {
    expect(
      await stack().upFails({ "cluster.storageClasses": { singleWriter: "standart", shared: "shared" } }),
    ).to.include(
      'cluster.storageClasses.singleWriter is "standart", but the cluster has no such class; did you mean standard?',
    );
    await stack().up({ "cluster.storageClasses.singleWriter": "standard" });
    await stack().expectAllAvailable();
    const claims = await stack().list<V1PersistentVolumeClaim>("pvc", APP);
    expect(new Set(claims.map(({ spec }) => spec?.storageClassName))).to.deep.equal(new Set(["standard", "shared"]));
    expect(await names("namespaces")).to.not.include("namespace/longhorn-system");
    const { code, stdout } = await stack().npm("status");
    expect(code, stdout).to.equal(0);
    await stack().destroy();
    expect(await leftOver()).to.deep.equal(before);
  });
});
