import { expect } from "chai";
import { hcloudProvider } from "../../../sandbox/plugins/hcloud/provider";
import { UNKNOWN, type Props } from "../../../sandbox/plugins/protocol/serve";
import { Driver, failureOf } from "../../sandbox/hcloud/driver";
import { withUnpublished } from "../reference";
import { hcloudComponents, LEFT_OUT_EDITS, LEFT_OUT_TYPES } from "./left-out";
import { violations } from "./openapi";
import { recorded, samples, traces, TRACES, type Edit } from "./reference";
import { Fixture, resolve, sampleOf } from "./support";

/** Lists whose order comes from Terraform's hashing. */
const SETS = ["rules", "source_ips", "sourceIps", "targets"];

/** The value with its sets sorted and with `rename` applied to its text. */
function comparable(value: unknown, rename: (json: string) => string): unknown {
  const sortedKeys = (_key: string, item: unknown) =>
    item && typeof item === "object" && !Array.isArray(item) ? Object.fromEntries(Object.entries(item).sort()) : item;
  return JSON.parse(JSON.stringify(value, sortedKeys), (key, item: unknown) => {
    if (typeof item === "string" || typeof item === "number") return `${typeof item} ${rename(String(item))}`;
    if (!SETS.includes(key) || !Array.isArray(item)) return item;
    return (item as unknown[]).toSorted((a, b) => JSON.stringify(a).localeCompare(JSON.stringify(b)));
  });
}

/** Hides what either simulated API chose freely. */
const anonymous = (text: string) =>
  text
    .replace(/actions\?id=\d+/, "actions?id=ACTION")
    .replace(/^(127\.\d+\.\d+|203\.0\.113|198\.51\.100)\.\d+$/, "IPV4")
    .replace(/^2001:db8:\w+::\d+$/, "IPV6")
    .replace(/^2001:db8:\w+::\/64$/, "IPV6/64")
    .replace(/^86(:\w\w){5}$/, "MAC");

/** Object ids, which have three digits on both sides. */
const ID = /(?<![\da-z.:])[12]\d\d(?![\da-z.:])/g;

function unknownsIn(value: unknown, path = ""): string[] {
  if (typeof value !== "object" || value === null) return value === UNKNOWN ? [path] : [];
  return Object.entries(value)
    .flatMap(([key, item]) =>
      unknownsIn(item, Array.isArray(value) ? `${path}[${key}]` : path ? `${path}.${key}` : key),
    )
    .sort();
}

const describeTraced = (title: string, suite: () => void) => describe(title, () => withUnpublished(TRACES, suite));

describeTraced("the hcloud stand-in and the simulator, against the official provider's traces", () => {
  let fixture: Fixture;
  beforeEach(async () => (fixture = await Fixture.start()));
  afterEach(() => fixture.stop());

  it("creates, refreshes and deletes every sample in the same way", async () => {
    const { driver, made } = fixture;
    const ours = new Map<string, string>();
    const expectSame = (actual: unknown, traced: unknown, what: string) => {
      const translated = comparable(traced, (text) => anonymous(text).replace(ID, (id) => ours.get(id) ?? id));
      expect(comparable(actual, anonymous), what).to.eql(translated);
    };

    for (const [name, sample] of samples) {
      const preview = await driver.preview(
        sample.type,
        resolve(sample.programInputs, () => UNKNOWN),
      );
      expect(unknownsIn(preview), `unknown in ${name}`).to.eql(sample.unknownInFirstPreview);
      const { id, inputs, outputs } = await fixture.make(name);
      if (/^\d+$/.test(id)) ours.set(sample.id, id);
      expectSame({ ...inputs, __defaults: undefined }, sample.checkedInputs, `inputs of ${name}`);
      expectSame([id, outputs], [sample.id, sample.outputs], `outputs of ${name}`);
      expectSame(fixture.takeRequests(), sample.requests.create, `create of ${name}`);
    }
    await fixture.volumeAction("attach");
    for (const [name, sample] of samples) {
      const fresh = (await driver.refresh(await fixture.make(name))) ?? expect.fail(`${name} is gone`);
      made.set(name, fresh);
      expectSame(fresh.outputs, { ...sample.outputs, ...sample.outputsChangedByRefresh }, `refreshed ${name}`);
      expectSame(fixture.takeRequests(), sample.requests.read, `read of ${name}`);
      expect((await driver.diff(fresh, await fixture.inputs(sample.programInputs))).changed, name).to.eql([]);
    }
    await fixture.volumeAction("detach");
    for (const [name, sample] of [...samples].reverse()) {
      await driver.delete(await fixture.make(name));
      expectSame(fixture.takeRequests(), sample.requests.delete, `delete of ${name}`);
    }
    expect(fixture.hetzner.inventory()).to.eql([]);
    expect(violations(fixture.exchanges)).to.eql([]);
  });

  it("keeps to the specification in an edit that was not traced", async () => {
    const [server, subnet] = [await fixture.make("srv"), await fixture.make("subnet")];
    const inputs = await fixture.inputs(sampleOf("srv").programInputs);
    const edited = await fixture.driver.update(server, { ...inputs, networks: [{ subnetId: subnet.id }] });
    expect(edited.initError).to.equal(undefined);
    expect(fixture.hetzner.project.servers.get(Number(server.id))?.private_net[0]?.ip).to.equal("10.0.1.10");
    expect(violations(fixture.exchanges)).to.eql([]);
  });

  describe("edits", () => {
    /** The recording's API let these through; ours refuses them at the given request, as Hetzner would. */
    const IMPOSSIBLE: Partial<Record<string, string>> = {
      "size down": "422 invalid_input",
      "serverType x86 to arm": "422 invalid_server_type",
    };

    async function expectUpdate(edit: Edit, news: Props): Promise<void> {
      const { driver } = fixture;
      const old = await fixture.make(edit.sample);
      expect(unknownsIn((await driver.update(old, news, true)).outputs)).to.eql(edit.unknownInPreview ?? []);

      fixture.takeRequests();
      let updated = old;
      const thrown = await failureOf(async () => (updated = await driver.update(old, news)));
      let traced = traces.resources[edit.type]?.updates.find((update) => update.edit === edit.edit)?.requests ?? [];
      const reply = IMPOSSIBLE[edit.edit];
      if (reply) traced = [...traced.slice(0, -3), ...traced.slice(-3, -2).map((request) => ({ ...request, reply }))];
      const withoutIds = (text: string) =>
        anonymous(text)
          .replace(ID, "ID")
          .replace(/rrsets\/[^/]+/, "rrsets/NAME");
      expect(comparable(fixture.takeRequests(), withoutIds)).to.eql(comparable(traced, withoutIds));
      expect(violations(fixture.exchanges)).to.eql([]);

      const failure = updated.initError ?? thrown;
      expect(failure).to.include(edit.applyFails?.split(". ")[0] ?? reply?.slice(4) ?? "no failure");
      if (failure !== "no failure") return;
      const fresh = (await driver.refresh(updated)) ?? expect.fail("it is gone");
      expect((await driver.diff(fresh, news)).changed.length > 0).to.equal(edit.diffAfterApplyAndRefresh ?? false);
    }

    for (const edit of traces.edits) {
      it(`${edit.type}: ${edit.edit} is ${edit.verdict}`, async () => {
        const { from } = edit;
        const old = await fixture.make(edit.sample, from);
        if (edit.edit.includes("attached by VolumeAttachment")) await fixture.volumeAction("attach");
        const news = await fixture.inputs({ ...sampleOf(edit.sample).programInputs, ...from, ...edit.to });
        // The engine does this before it calls the provider.
        if (edit.edit.includes("ignoreChanges userData")) news.userData = old.inputs.userData;

        const { changed, replaces = [], deleteBeforeReplace } = await fixture.driver.diff(old, news);
        expect(replaces.length > 0 ? "replace" : changed.length > 0 ? "update" : "same").to.equal(edit.verdict);
        expect([replaces, deleteBeforeReplace]).to.eql([edit.replaceKeys ?? [], edit.deleteBeforeReplace ?? false]);
        if (edit.verdict === "update") await expectUpdate(edit, news);
      });
    }
  });

  describe("validation", () => {
    function changedSample(type: string, input: Props): Props {
      const sample = [...samples.values()].find((one) => one.type === type);
      return resolve({ ...sample?.checkedInputs, ...input }, () => UNKNOWN);
    }

    async function refusal(type: string, input: Props, stage: string): Promise<string> {
      if (stage === "Configure") return failureOf(() => new Driver(fixture.hetzner, input));
      if (stage === "CheckConfig") return (await hcloudProvider({}).checkConfig?.(input))?.failures?.[0]?.reason ?? "";
      const inputs = changedSample(type, input);
      if (stage === "Check") return failureOf(() => fixture.driver.check(type, inputs));
      await fixture.driver.check(type, inputs);
      return failureOf(() => fixture.driver.preview(type, inputs));
    }

    it("refuses the same inputs, at the same stage and in the same words", async () => {
      for (const { type, input, stage, message } of traces.validation.refused) {
        expect((await refusal(type, input, stage)).replace(/a{64}/, "aaa...")).to.equal(message);
      }
      expect(fixture.exchanges).to.eql([]);
    });

    it("lets the same mistakes through a preview, but for `datacenter`, which later versions refuse", async () => {
      for (const { type, input } of traces.validation.passesPreview) {
        const failure = await failureOf(() => fixture.driver.preview(type, changedSample(type, input)));
        expect(failure, JSON.stringify(input)).to.include("datacenter" in input ? "has been removed" : "no failure");
      }
      expect(fixture.exchanges).to.eql([]);
    });
  });
});

describeTraced("the traces that are left out", () => {
  it("are of no resource type or data source that the program uses", () => {
    const leftOut = [...LEFT_OUT_TYPES, ...recorded.lookups.map((lookup) => lookup.function)];
    const words = hcloudComponents().match(/\w+/g) ?? [];
    expect(words).to.include("PlacementGroup");
    expect(words.filter((word) => leftOut.includes(word.replace(/Output$/, "")))).to.eql([]);
  });

  it("are of edits that were traced, and that the stand-in refuses", async () => {
    for (const name of LEFT_OUT_EDITS) {
      const [type, input = ""] = name.split(" ");
      const edit = recorded.edits.find((one) => one.type === type && input in one.to) ?? expect.fail(name);
      const fixture = await Fixture.start();
      const failure = await failureOf(async () => {
        const news = await fixture.inputs({ ...sampleOf(edit.sample).programInputs, ...edit.to });
        const { initError } = await fixture.driver.update(await fixture.make(edit.sample), news);
        if (initError) throw new Error(initError);
      }).finally(() => fixture.stop());
      expect(failure, name).to.include("sandbox");
    }
  });
});
