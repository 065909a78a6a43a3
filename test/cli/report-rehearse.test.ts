import { expect } from "chai";
import { parse, parseDocument } from "yaml";
import { keepSecrets } from "../../.github/scripts/rehearse";

describe("a rehearsal's stack file", () => {
  it("changes a made-up secret only where the pull request changes the real one", () => {
    const file = (kept: string, edited: string) =>
      parseDocument(`config: { kept: { secure: ${kept} }, nested: { edited: { secure: ${edited} } } }`);
    const text = keepSecrets({
      base: file("same", "old"),
      head: file("same", "new"),
      baseCopy: file("deployed-1", "deployed-2"),
      headCopy: file("fresh-1", "fresh-2"),
    });
    expect(parse(text)).to.deep.equal(file("deployed-1", "fresh-2").toJS());
  });
});
