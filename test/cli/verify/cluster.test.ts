import { expect } from "chai";
import { toReport, toTable } from "../../../cli/verify/check";
import { removeRun } from "../../../cli/verify/clean-up";
import { checkCluster } from "../../../cli/verify/cluster";
import { describeError } from "../../../operations/base/wait";
import { Api, refusal } from "./api";
import { detailOf, node, resultsOf, SETTINGS, SYSTEM } from "./world";

const EARLIER = "clawfleet-verify-0123abcd";

describe("verify, in the cluster", () => {
  let api: Api;
  let abort: AbortController;
  beforeEach(() => ([api, abort] = [new Api(), new AbortController()]));
  const run = () => checkCluster(api.cluster, SETTINGS, abort.signal);
  function leaveARun() {
    const labels = { "clawfleet/verify": EARLIER };
    const metadata = { name: EARLIER, labels, annotations: { "clawfleet/pulse": "1" } };
    api.namespaces.push({ metadata });
    api.pods.push({ metadata: { name: `${EARLIER}-lite`, namespace: SYSTEM, labels } });
    api.provision(EARLIER);
    return metadata;
  }

  it("passes a healthy stack, with pods that nothing adopts or sends to, and leaves no retained volume", async () => {
    expect(new Set(Object.values(resultsOf(await run())))).to.deep.equal(new Set(["passed"]));
    expect(api.leftovers()).to.deep.equal([]);
    expect(api.made).to.have.length(7);
    for (const { metadata, spec } of api.made) {
      expect(metadata?.ownerReferences?.[0]).to.include({ kind: "Namespace", controller: true });
      expect(spec?.readinessGates).to.have.length(1);
      expect(spec?.automountServiceAccountToken).to.equal(false);
      expect(spec?.containers[0]?.image).to.equal(SETTINGS.shellImage);
    }
  });

  it("passes over an autoscaled node that is not Ready and its pods, but over no other", async () => {
    const gone = node("gone", "10.0.1.9", {}, "Unknown");
    const { nodes, slices } = api.world.snapshot;
    nodes.push(gone);
    slices.at(-1)?.endpoints.push({ addresses: ["10.42.9.9"], nodeName: "gone", conditions: { ready: true } });
    expect(resultsOf(await run())).to.include({ "nodes closed": "unchecked", "Longhorn closed": "unchecked" });
    gone.metadata = { name: "gone", labels: { "clawfleet/group": "burst" } };
    expect(new Set(Object.values(resultsOf(await run())))).to.deep.equal(new Set(["passed"]));
  });

  it("fails when the database is down, and says what it could not check", async () => {
    api.world.stop("mysql");
    const report = toReport(await run());
    expect(report.ok).to.equal(false);
    expect(toTable(report))
      .to.match(/^databases +FAILED +There is no ready pod of mysql\.$/m)
      .and.match(/^data closed +unchecked /m)
      .and.match(/Failed: 10 passed, 1 failed, 1 unchecked\.$/);
  });

  it("fails, and passes nothing, when the API does not answer", async () => {
    api.kube.core.listNode = () => Promise.reject(new Error("connect ETIMEDOUT"));
    const [first, ...rest] = await run();
    expect(first).to.include({ name: "cluster", result: "failed" });
    expect(new Set(rest.map(({ result }) => result))).to.deep.equal(new Set(["unchecked"]));
  });

  it("cleans up after an interruption", async () => {
    api.onPause = () => abort.abort();
    expect((await run()).at(-1)).to.include({ name: "clean-up", result: "passed" });
    expect(api.made).to.not.have.length(0);
    expect(api.leftovers()).to.deep.equal([]);
  });

  it("waits for a new namespace's service account, gives up at Pod Security's refusal, and cleans up", async () => {
    const waited = new Set<string | undefined>();
    api.admit = ({ metadata, spec }) => {
      if (spec?.hostNetwork) throw refusal(403, "violates PodSecurity");
      if (waited.has(metadata?.name)) return;
      waited.add(metadata?.name);
      throw refusal(403, 'serviceaccount "default" not found');
    };
    const checks = await run();
    expect(resultsOf(checks)).to.include({ "storage longhorn": "passed", "nodes closed": "unchecked" });
    expect(detailOf(checks, "nodes closed")).to.include("violates PodSecurity");
    expect(api.leftovers()).to.deep.equal([]);
  });

  it("makes no pod that a Service would select", async () => {
    const spec = { selector: { app: "openclaw-runtime" } };
    api.world.snapshot.services.push({ metadata: { namespace: SYSTEM, name: "theirs" }, spec });
    expect(detailOf(await run(), "agents reach ClawManager")).to.include("theirs would select");
    expect(api.made.filter(({ metadata }) => metadata?.namespace === SYSTEM)).to.deep.equal([]);
  });

  it("pulls with ClawManager's secrets, under its Pod Security level", async () => {
    const level = { "pod-security.kubernetes.io/enforce": "baseline" };
    api.namespaces = [{ metadata: { name: SYSTEM, labels: level } }];
    api.pods.push({ metadata: { namespace: SYSTEM }, spec: { containers: [], imagePullSecrets: [{ name: "hub" }] } });
    api.secrets.push({ metadata: { namespace: SYSTEM, name: "hub" }, data: { login: "eA==" } });
    let own: Api["namespaces"][number] | undefined;
    api.admit = () => (own = api.namespaces[1]);
    await run();
    expect(own?.metadata?.labels).to.include(level);
    expect(api.secrets[1]).to.deep.include({ metadata: { namespace: own?.metadata?.name, name: "hub" } });
    for (const { spec } of api.made) expect(spec?.imagePullSecrets).to.deep.equal([{ name: "hub" }]);
  });

  it("removes what killed runs have left, also a volume whose namespace is gone", async () => {
    leaveARun();
    api.provision("clawfleet-verify-ffffffff");
    api.claims.pop();
    expect(detailOf(await run(), "clean-up")).to.include(EARLIER);
    expect(api.leftovers()).to.deep.equal([]);
  });

  it("leaves alone a run that lives, and everyone else's volumes", async () => {
    const { annotations } = leaveARun();
    api.provision("clawmanager-user-1");
    api.onPause = () => (annotations["clawfleet/pulse"] += "1");
    const before = api.leftovers();
    await run();
    expect(api.leftovers()).to.deep.equal(before);
  });

  it("deletes a Longhorn volume that got no PersistentVolume, but never a volume that was there before", async () => {
    leaveARun();
    api.volumes = [];
    api.provision(EARLIER, {}, "prepared");
    await removeRun(api.kube, EARLIER);
    expect(api.leftovers()).to.deep.equal(["prepared", "prepared"]);
    expect(api.volumes[0]?.spec?.persistentVolumeReclaimPolicy).to.equal("Retain");
  });

  it("names what will not go", async () => {
    leaveARun();
    api.kube.core.deleteNamespace = () => Promise.resolve({});
    expect(await removeRun(api.kube, EARLIER, 0).catch(describeError)).to.match(/still there: the volume pvc-/);
  });
});
