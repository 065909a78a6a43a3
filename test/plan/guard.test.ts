import { expect } from "chai";
import { UNKNOWN } from "../../operations/base/step";
import { judgeBlindRun } from "../../operations/checks/gate.step";
import { guard, judgeEdits } from "../../operations/checks/guard.step";
import { loadedDatabase, type Load } from "../../operations/clawmanager/load.step";
import type { Facts } from "../../plan/checks/facts";
import { clusterSettings } from "../../plan/checks/invariants";
import { recordRisks } from "../../plan/checks/risks";
import { direction } from "../../plan/kubernetes/images";
import { EMPTY_CLUSTER, type LiveCluster } from "../../plan/live/cluster";
import { dnsDiffers, isYetToMigrate, reliesOnLoad } from "../../plan/live/drift";
import { factsOf } from "../../plan/live/facts-of";
import { adviceIn } from "../model/advice";
import { deployed, edited, refusalOf, type Deployed } from "../support/live";
import { BACKUPS, configOf, declaredBy, planOf, stackSettings, type Settings } from "../support/stack";

const DUMP = "20261225T060000Z-upgrade";
const SETTINGS = edited(stackSettings("prod"), {
  release: { k3s: "v1.35.8+k3s1", images: { app: "v2026.10.1", mysql: "8.4.9" } },
  objectStorage: { ...BACKUPS, bucket: "skills" },
  backups: BACKUPS,
  name: "test",
});

describe("a live, protected stack", () => {
  let stack: Deployed & { seen: LiveCluster };
  before(async () => (stack = await deployed(SETTINGS)));
  const refusal = (edit: Settings, more: Partial<Deployed> = {}) =>
    refusalOf(edited(SETTINGS, edit), { ...stack, ...more });

  const RISKY: [Settings, string][] = [
    [{ "release.images.app": "v2026.9.11" }, "v2026.10.1 has migrated the database"],
    [{ "release.images.mysql": "8.0.40" }, "8.4.9 has run on the data"],
    [{ "release.images": undefined }, "2 problems"],
    [{ objectStorage: undefined }, "objectStorage is not set, but the app keeps its skill packages in"],
    [{ "objectStorage.bucket": "other" }, "fsn1.your-objectstorage.com/skills, and would find none"],
    [{ "objectStorage.endpoint": "s3.example.com" }, "confirm.objectStorageFrom"],
    [{ "nodePools.workers.storage": false, "nodePools.more.count": 3 }, "hold volume data"],
  ];
  for (const [edit, why] of RISKY) {
    it(`refuses ${JSON.stringify(edit)}, and takes it with what the refusal says to set`, () => {
      const text = refusal(edit);
      expect(text).to.include(why);
      expect(refusal({ ...edit, ...adviceIn(text, {}) })).to.equal("");
    });
  }

  it("takes the image that a refusal names, new keys, and no confirmation of another edit", () => {
    for (const name of ["app", "mysql"]) {
      const [, image] = /; use (\S+),/.exec(refusal({ [`release.images.${name}`]: "1.0" })) ?? [];
      expect(image).to.include("/");
      expect(refusal({ [`release.images.${name}`]: image })).to.equal("");
    }
    expect(refusal({ "objectStorage.accessKey": "another-key" })).to.equal("");
    expect(refusal({ "release.images.app": "v2026.4.17", "confirm.appFrom": "v2026.9.11" })).to.include("has migrated");
  });

  it("keeps its control plane when the block is left out, and shrinks it when told to", () => {
    expect(refusal({ controlPlane: undefined })).to.include("or set controlPlane.count to 1 if you mean that");
    expect(refusal({ "controlPlane.count": undefined })).to.include("has 3 control-plane servers");
    expect(refusal({ controlPlane: { count: 1 } }) + refusal({ controlPlane: undefined, protect: false })).to.equal("");
  });

  it("goes back in the app with a dump, but not with one that an earlier rollback has left in the file", () => {
    const edit = { "release.images.app": "v2026.9.11", "restore.database": DUMP };
    expect(refusal(edit)).to.equal("");
    const risks = recordRisks(configOf(edited(SETTINGS, edit)));
    const loads = (seen: LiveCluster, generation: number) => () => {
      const load = { dump: DUMP, generation, needed: reliesOnLoad(seen, risks) } as Load;
      return loadedDatabase.changed?.({ kubeconfig: "", loaded: `${DUMP}.1` }, { kubeconfig: "", load });
    };
    expect(loads(stack.seen, 1)).to.throw("or set restore.generation to 2");
    expect(loads(stack.seen, 2)()).to.equal(true);
    const deployments = stack.seen.deployments.map((one) => ({
      ...one,
      spec: one.spec && { ...one.spec, replicas: 0 },
    }));
    expect(loads({ ...stack.seen, deployments }, 1)(), "a run that failed after its load").to.equal(false);
  });

  it("dumps before each try of an upgrade until the migration has begun", () => {
    const image = "example.com/app:2";
    const pod = (state: object) => ({
      spec: { containers: [], initContainers: [{ name: "migrate", image }] },
      status: {
        initContainerStatuses: [{ name: "migrate", image, imageID: "", ready: false, restartCount: 0, state }],
      },
    });
    const states = [{ waiting: { reason: "ImagePullBackOff" } }, { running: {} }, { terminated: { exitCode: 1 } }];
    const dumps = states.map((state) => isYetToMigrate({ ...stack.seen, pods: [pod(state)] }, image));
    expect(dumps).to.deep.equal([true, false, false]);
  });

  it("scales CoreDNS back, unless someone has chosen more", () => {
    const withReplicas = (replicas: number) => ({
      ...stack.seen,
      coreDns: { spec: { replicas, selector: {}, template: {} } },
    });
    expect([1, 2, 3].map((replicas) => dnsDiffers(withReplicas(replicas), 1))).to.deep.equal([false, true, false]);
  });

  const NEXT = { "release.k3s": "v1.36.5+k3s1" };
  const attempt = (edit: Settings) => ({ olds: { invariants: planOf(edited(SETTINGS, edit)).invariants } });

  it("takes the undo of whatever a failed run only meant to do", () => {
    const meant = {
      ...NEXT,
      "release.longhorn": "v1.12.1",
      "controlPlane.schedulable": true,
      "release.images.app": "v2027.1.1",
    };
    expect(refusal({}, attempt({ ...meant, "storage.volumes.mysql": "30Gi" }))).to.equal("");
  });

  it("refuses new nodes ahead of the control plane after a failed upgrade, and takes them after one that worked", async () => {
    const grown = { ...NEXT, "nodePools.workers.count": 5 };
    expect(refusal(grown, attempt(NEXT))).to.include("upgrade first, then add them");
    expect(refusal(NEXT, attempt(NEXT))).to.equal("");
    expect(refusal(grown, await deployed(edited(SETTINGS, NEXT)))).to.equal("");
  });

  it("judges supervisor-metrics by what k3s says that it runs with", () => {
    const edit = { k3s: { "supervisor-metrics": true }, "controlPlane.count": 5 };
    const running = (...args: string[]) => {
      const annotations = { "k3s.io/node-args": JSON.stringify(["server", ...args]) };
      const nodes = stack.seen.nodes.map((node) => ({
        ...node,
        metadata: Object.assign({}, node.metadata, { annotations }),
      }));
      return { ...attempt(edit), seen: { ...stack.seen, nodes } };
    };
    expect(refusal(edit, running())).to.include("k3s.supervisor-metrics");
    expect(refusal(edit, running("--supervisor-metrics", "true"))).to.equal("");
  });

  it("reads the guard's record of release 0.2.0, and bears a preview that knows no keys", () => {
    const { invariants } = stack.olds;
    const olds = { invariants: { ...invariants, risks: undefined, supervisorMetrics: undefined } };
    expect(refusal({}, { olds }) + refusal({}, { olds, seen: undefined })).to.equal("");
    expect(judgeEdits(olds, { invariants, live: UNKNOWN as unknown as Facts })).to.equal(undefined);
  });

  it("saves nothing that the engine's protocol cannot carry", () => {
    const { invariants } = planOf();
    for (const live of [factsOf(EMPTY_CLUSTER, []), factsOf(undefined, [])]) {
      const { memory } = guard.keep?.(undefined, { invariants, live }) ?? {};
      expect(memory).to.deep.equal(JSON.parse(JSON.stringify(memory)));
    }
  });

  describe("whose cluster does not answer", () => {
    const settingsOf = (edit: Settings) => clusterSettings(planOf(edited(SETTINGS, edit)).invariants);
    const stops = (edit: Settings, blind?: { leaving: string[] }) =>
      judgeBlindRun(
        { settings: settingsOf({}) },
        { settings: settingsOf(edit), blind: blind && { ...blind, founded: true } },
      );

    it("takes what may mend it or end it", () => {
      const edit = { "access.apiCidrs": ["203.0.113.7"], protect: false, "nodePools.workers.count": 5 };
      expect([refusal(edit, { seen: undefined }), stops(edit, { leaving: [] })]).to.deep.equal(["", undefined]);
    });

    it("stops before an edit that was not checked, and before a removal, until the cluster is back", () => {
      const edit = { objectStorage: undefined, "storage.volumes.mysql": "9Gi" };
      expect(stops(edit, { leaving: ["old"] }))
        .to.include("Node old was not removed")
        .and.include("not applied: storage.volumes, objectStorage. Bring the cluster back");
      expect(stops(edit)).to.equal(undefined);
    });

    it("remembers the k3s that it last saw, through a run that only meant to upgrade", () => {
      const servers = stack.project.fleet.servers.map(({ name }) => name);
      const first = guard.keep?.(stack.olds, { ...attempt(NEXT).olds, live: factsOf(stack.seen, servers) });
      const olds = guard.keep?.(first, { ...attempt(NEXT).olds, live: factsOf(undefined, servers) });
      expect(olds).to.have.keys("invariants", "memory");
      const grown = { ...NEXT, "nodePools.workers.count": 5 };
      expect(refusal(grown, { olds, seen: undefined })).to.include("last seen on v1.35.8+k3s1; bring the cluster back");
      expect(refusal(NEXT, { olds, seen: undefined })).to.equal("");
    });
  });

  describe("in the program", () => {
    const drifting = async (settings: Settings) => {
      const all = await declaredBy(settings, stack);
      return all.filter(({ inputs }) => "driftAt" in inputs).map(({ type }) => type.split(":").at(-1));
    };

    it("runs no step again while all is as planned", async () => expect(await drifting(SETTINGS)).to.deep.equal([]));

    it("runs each step again whose work is not as planned", async () => {
      const edit = {
        "controlPlane.labels": { a: "b" },
        "reboots.enabled": false,
        "storage.replicas": 2,
        "release.images.app": "v2027.1.1",
      };
      const kinds = ["Hosts", "Member", "Member", "Member", "StorageReady", "UpgradeDump"];
      expect(await drifting(edited(SETTINGS, edit))).to.deep.equal(kinds);
    });

    it("has the final check remove the nodes if one of them never got a Member, and a load undone", async () => {
      const seen = { ...stack.seen, isLoading: true };
      const all = await declaredBy(edited(SETTINGS, { "controlPlane.count": 1 }), { ...stack, seen });
      const inputsOf = (kind: string) => all.find(({ type }) => type.endsWith(`:${kind}`))?.inputs;
      // Every Node has the id 1, which only the second server has.
      expect(inputsOf("Seal")).to.include.keys("kubeconfig").and.have.property("leavers").with.length(2);
      expect(inputsOf("LoadedDatabase")).to.have.property("driftAt");
    });
  });
});

describe("the order of two images", () => {
  const CASES = [
    ["mysql:8.4.8", "mysql:8.4.10", "onward"],
    ["mysql:8.4.8", "mysql:8.4", "onward"],
    ["mysql:8.4.8", "mysql:8.0", "back"],
    ["mysql:8.4.8-oraclelinux9", "mysql:8.4.8-oraclelinux8", "onward"],
    ["example.com:5000/app:v2026.10.1@sha256:a", "ghcr.io/app:v2026.9.11", "back"],
    ["app:v2.0@sha256:a", "app:v1.0@sha256:a", "onward"],
    ["app:v2.0", "app:nightly", "unknown"],
    ["app:v2.0", "example.com:5000/app@sha256:a", "unknown"],
  ] as const;
  for (const [from, to, expected] of CASES)
    it(`is ${expected} from ${from} to ${to}`, () => expect(direction(from, to)).to.equal(expected));
});
