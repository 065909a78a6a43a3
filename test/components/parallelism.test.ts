import { expect } from "chai";
import { parallelismWarning } from "../../components/fleet/parallelism";

describe("the warning about parallelism", () => {
  it("names the batches and a setting that is enough", () => {
    expect(parallelismWarning(100, 8)).to.include("13 batches").and.include("--parallel 128");
    expect(parallelismWarning(120, 32)).to.include("PULUMI_PARALLEL=256");
  });

  it("is silent when all servers fit, or the limit is not known", () => {
    for (const slots of [8, 128, -1, NaN]) expect(parallelismWarning(8, slots)).to.equal(undefined);
  });
});
