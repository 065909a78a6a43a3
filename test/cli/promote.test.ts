import { expect } from "chai";
import { promoteAddOnImages } from "../../cli/promote/add-ons";
import type { Inspection } from "../../cli/promote/inspect";
import { parseState, type StackRecord } from "../../cli/promote/record";
import { deployedRelease, vouchFor } from "../../cli/promote/source";
import { checkPath, rollbackWarnings, runningIn } from "../../cli/promote/target";
import type { ClusterReport } from "../../cli/status/report";
import { ADD_ONS } from "../../components/add-ons";
import type { Release } from "../../config/schema/release";
import { NAMESPACE } from "../../plan/names/clawmanager";
import { footprintsOf } from "../../plan/services/add-on";
import { addOnsOutput } from "../../plan/services/add-ons-output";
import { configOf } from "../support/stack";

const release = configOf().release;
const history = (...entries: string[]) =>
  entries.map((entry) => entry.split(" ")).map(([kind = "", result = ""]) => ({ kind, result }));
const record = (changes: Partial<StackRecord> = {}): StackRecord => ({
  history: history("update succeeded"),
  pending: 0,
  release,
  ...changes,
});
function inspected(images: Record<string, string[]> = {}, problems: string[] = [], namespace = NAMESPACE): Inspection {
  const workloads = Object.entries(images).map(([name, own]) => ({ namespace, name, images: own }));
  return { problems, cluster: { workloads, versions: {} } as ClusterReport };
}

describe("the source of a promotion", () => {
  it("gives the release of an update that succeeded, whatever failed before it", () => {
    const mended = record({ history: history("refresh succeeded", "update succeeded", "update failed") });
    expect(deployedRelease("dev", mended)).to.deep.equal(release);
  });

  const refusals: [string, StackRecord | undefined][] = [
    ["no such stack", undefined],
    ["nothing is deployed", record({ history: history("destroy succeeded"), release: undefined })],
    ["last update failed", record({ history: history("refresh succeeded", "update failed", "update succeeded") })],
    ["last destroy failed", record({ history: history("destroy failed", "update succeeded") })],
    ["update is still running", record({ history: history("update in-progress", "update succeeded") })],
    ["running or was killed", record({ pending: 1 })],
    ["history holds no update", record({ history: [] })],
    ["does not know its release", record({ release: { ...release, longhorn: "v9.0.0" } })],
  ];
  for (const [reason, refused] of refusals) {
    it(`is refused with "${reason}"`, () => expect(() => deployedRelease("dev", refused)).to.throw(reason));
  }

  it("must be healthy and run its release, with every problem named", () => {
    expect(vouchFor("dev", release, inspected({ mysql: [release.images.mysql] }))).to.deep.equal([]);
    expect(() => vouchFor("dev", release, inspected({ mysql: ["mysql:9"] }, ["node a is not Ready"]))).to.throw(
      /not healthy.\n {2}- node a is not Ready\n {2}- mysql runs mysql:9, not /,
    );
  });

  it("may run a runtime that an admin rolled out, with a warning", () => {
    expect(vouchFor("dev", release, inspected({ "hermes-runtime": ["own:1"] })).join()).to.include("is not promoted");
  });
});

describe("the add-ons in a promotion", () => {
  const images = { "meter.images.agent": "agent:2", "meter.images.setup": "setup:2" };
  const workloads = [{ kind: "DaemonSet", name: "meter", imageKeys: Object.keys(images) }];
  const addOns = [{ key: "meter", namespace: "metering", images, workloads }];

  it("must run their images, even one that promote has never heard of", () => {
    const running =
      (...own: string[]) =>
      () =>
        vouchFor("dev", release, { ...inspected({ meter: own }, [], "metering"), addOns });
    expect(running("agent:2")).to.not.throw();
    expect(running("agent:1", "setup:2")).to.throw("meter runs agent:1, not agent:2; run");
  });

  it("include kured", () => {
    const ours = addOnsOutput.parse(footprintsOf(ADD_ONS, configOf()));
    const running = (image: string) => () =>
      vouchFor("dev", release, { ...inspected({ kured: [image] }, [], "clawfleet-reboots"), addOns: ours });
    expect(running(release.images.kured)).to.not.throw();
    expect(running("kured:0")).to.throw(`kured runs kured:0, not ${release.images.kured}`);
  });

  it("move their images only where both stacks have them, and say which stay", () => {
    const target = { "meter.images.agent": "agent:1", "csi.images.driver": "driver:1" };
    expect(promoteAddOnImages("dev", addOns, target)).to.deep.equal({
      images: { "meter.images.agent": "agent:2" },
      notes: ["These stay as they are, since dev does not run them: csi.images.driver."],
    });
    expect(promoteAddOnImages("dev", undefined, target).notes.join()).to.include("before its next `pulumi up`");
  });
});

describe("the target of a promotion", () => {
  const take = (next: Partial<Release>, from: StackRecord | undefined, cluster?: Inspection) => () =>
    checkPath("prod", runningIn(from, cluster), { ...release, ...next }, "");
  const on = (versions: Partial<Release>) => record({ release: { ...release, ...versions } });

  it("takes the same release, the next minor, and anything if it runs nothing", () => {
    expect(take({}, record())).to.not.throw();
    expect(take({ longhorn: "v1.12.1" }, on({ k3s: "v1.35.8+k3s1" }))).to.not.throw();
    expect(take({ k3s: "v1.33.13+k3s2" }, undefined)).to.not.throw();
  });

  it("refuses to go back, to skip a minor, and a pair that Longhorn does not support", () => {
    expect(take({}, on({ k3s: "v1.36.6+k3s1", longhorn: "v1.12.1" }))).to.throw(
      /k3s cannot go back from v1\.36\.6\+k3s1.*\n.*Longhorn cannot go back from v1\.12\.1/,
    );
    expect(take({}, on({ k3s: "v1.34.9+k3s1" }))).to.throw("upgrade to a v1.35 release first");
    expect(take({ k3s: "v1.37.1+k3s1" }, record())).to.throw("supports Kubernetes 1.33 to 1.36");
  });

  it("goes by what a failed update left in the state, and on the nodes", () => {
    const resources = [
      { urn: "", type: "pulumi:pulumi:Stack", outputs: { release } },
      { urn: "", type: "pulumi-nodejs:dynamic/clawfleet:Guard", inputs: { invariants: { longhorn: "v1.12.1" } } },
    ];
    expect(take({}, record(parseState({ deployment: { resources } })))).to.throw("Longhorn cannot go back");
    const versions = { k3s: { running: [release.k3s, "v1.36.6+k3s1", "unknown"] }, longhorn: { running: ["v1.12.0"] } };
    const halfway = { problems: [], cluster: { ...inspected().cluster, versions } as ClusterReport };
    expect(take({}, record(), halfway)).to.throw("k3s cannot go back from v1.36.6+k3s1");
  });

  it("is warned when the app or MySQL goes back, or may", () => {
    const warnings = (images: object) =>
      rollbackWarnings(runningIn(record(), undefined), configOf({ release: { images } }).release).join();
    expect(warnings({ app: "v2026.10.1", redis: "7.2.0" })).to.equal("");
    expect(warnings({ app: "v2026.4.17" })).to.match(/app goes back .* migrations do not run backwards/);
    expect(warnings({ app: "example.com/app:nightly" })).to.include("app may go back");
    expect(warnings({ app: "v2026.4.17" })).to.match(/set restore.database .* or confirm.appFrom to v2026\.9\.11\.$/);
    expect(warnings({ mysql: "8.0.40" })).to.match(/mysql goes back .* set confirm.mysqlFrom to 8\.4\.8\.$/);
  });

  it("cannot tell the order of two builds under one tag", () => {
    const build = (digit: string) =>
      configOf({ release: { images: { app: `${release.images.app}@sha256:${digit.repeat(64)}` } } }).release;
    expect(rollbackWarnings(runningIn(on(build("1")), undefined), build("2")).join()).to.include("may go back");
    expect(rollbackWarnings(runningIn(record(), undefined), build("2"))).to.deep.equal([]);
  });
});
