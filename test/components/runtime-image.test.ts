import { expect } from "chai";
import { laterImage } from "../../operations/clawmanager/runtime-image.step";
import { RELEASED_IMAGE } from "../../plan/names/clawmanager";
import { declaredBy, ofKind } from "../support/stack";

const running = (image: string, applied?: string) => ({
  metadata: { annotations: applied ? { [RELEASED_IMAGE]: applied } : undefined },
  spec: { selector: {}, template: { spec: { containers: [{ name: "runtime", image }] } } },
});

describe("a runtime's image", () => {
  it("stays the admin's while config's has not changed, on a Deployment of release 0.2.0 too", () => {
    expect(laterImage(running("admin's", "old"), "old", "old")).to.equal("admin's");
    expect(laterImage(running("admin's"), "old", "old")).to.equal("admin's");
  });

  it("is config's new one, also after a run that recorded it and failed before the Deployment", () => {
    expect(laterImage(running("admin's", "old"), "new", "old")).to.equal("new");
    expect(laterImage(running("old", "old"), "new", "new")).to.equal("new");
  });

  it("stays the admin's when such a failed edit is undone", () => {
    expect(laterImage(running("admin's", "old"), "old", "new")).to.equal("admin's");
  });

  it("is noted on the Deployment", async () => {
    const declared = ofKind(await declaredBy({ release: { images: { hermes: "v2027.1.1" } } }), "Deployment");
    const notes = declared.map(({ inputs }) => (inputs as ReturnType<typeof running>).metadata.annotations);
    expect(notes.flatMap((all) => all?.[RELEASED_IMAGE] ?? []).join()).to.include("hermes-lite:v2027.1.1");
  });
});
