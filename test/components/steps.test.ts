import { expect } from "chai";
import { provider, STEPS, type StepKind } from "../../operations/provider";

const [CHECKOUT, PACKAGE] = [{ __provider: "in the checkout" }, { __provider: "in the package" }];

/** What the engine does with a step whose state is `olds`. No step that runs here can succeed, having no cluster. */
async function next(kind: StepKind, olds: Record<string, unknown>, news: Record<string, unknown>) {
  const step = provider(kind);
  if (!(await step.diff?.(kind, olds, news))?.changes) return "same";
  return step.update?.(kind, olds, news).then(
    ({ outs }) => outs,
    () => "ran",
  );
}

describe("a step whose code has moved from a checkout to the package", () => {
  const load = { dump: "20261225T060000Z-manual", generation: 1 };
  const loaded = { load, loaded: `${load.dump}.1` };

  for (const kind of Object.keys(STEPS) as StepKind[]) {
    it(`points there, and does not run again: ${kind}`, async () => {
      const outputs = { privateIp: "10.0.1.2", kept: "as it was" };
      const olds = { ...CHECKOUT, ...outputs };
      expect(await next(kind, olds, CHECKOUT)).to.equal("same");
      expect(await next(kind, olds, PACKAGE)).to.deep.equal({ ...PACKAGE, ...outputs });
    });
  }

  it("still knows the secrets' first values after a rotation", async () => {
    const first = { digests: { a: "1" }, first: { a: "1" } };
    const outs = await next("FirstValues", { ...CHECKOUT, ...first }, { ...PACKAGE, digests: { a: "2" } });
    expect(outs).to.deep.equal({ ...PACKAGE, ...first });
  });

  it("loads no dump again, unless the same run asks for it", async () => {
    const olds = { ...CHECKOUT, ...loaded };
    expect(await next("LoadedDatabase", olds, { ...PACKAGE, load })).to.deep.equal({ ...PACKAGE, ...loaded });
    expect(await next("LoadedDatabase", olds, { ...PACKAGE, load: { ...load, generation: 2 } })).to.equal("ran");
  });

  it("finishes a node that never joined", async () => {
    expect(await next("Member", CHECKOUT, PACKAGE)).to.equal("ran");
  });
});
