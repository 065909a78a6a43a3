import { compareSync } from "bcryptjs";
import { expect } from "chai";
import { UNKNOWN } from "../../../sandbox/plugins/protocol/serve";
import { randomProvider } from "../../../sandbox/plugins/random/provider";
import { resource } from "./support";

const password = resource(randomProvider, "random:index/randomPassword:RandomPassword");

describe("the random stand-in", () => {
  it("hashes a password as Go's bcrypt does", async () => {
    const { result = "", bcryptHash = "" } = await password.create({ length: 24, special: false });
    expect(result).to.match(/^[A-Za-z0-9]{24}$/);
    expect(bcryptHash).to.match(/^\$2a\$10\$.{53}$/);
    expect(compareSync(result, bcryptHash)).to.equal(true);
  });

  it("honours minimums and alphabets", async () => {
    const { result = "" } = await password.create({ length: 5, minSpecial: 3, minNumeric: 2, overrideSpecial: "_" });
    expect(result.split("").sort().join("")).to.match(/^\d\d___$/);
    const letters = await password.create({ length: 200, numeric: false, upper: false, special: false });
    expect(letters.result).to.match(/^[a-z]{200}$/);
  });

  it("gives the same bytes in every encoding", async () => {
    const id = await resource(randomProvider, "random:index/randomId:RandomId").create({ byteLength: 4, prefix: "p" });
    const bytes = Buffer.from(id.hex?.slice(1) ?? "", "hex");
    expect(id).to.include({ dec: `p${bytes.readUInt32BE()}`, b64Url: `p${bytes.toString("base64url")}` });
  });

  it("is replaced when a keeper changes or is unknown, but not when a default is spelled out", async () => {
    const inputs = { length: 8, keepers: { generation: "1" } };
    const state = await password.create(inputs);
    expect((await password.diff(state, { ...inputs, upper: true })).changed).to.deep.equal([]);
    for (const generation of ["2", UNKNOWN]) {
      expect((await password.diff(state, { ...inputs, keepers: { generation } })).replaces).to.deep.equal(["keepers"]);
    }
  });

  it("knows no result in a preview", async () => {
    expect(await password.preview({ length: UNKNOWN })).to.include({
      result: UNKNOWN,
      bcryptHash: UNKNOWN,
      lower: true,
    });
    expect(await password.refusals({ length: UNKNOWN })).to.equal("");
  });

  it("refuses what cannot be generated", async () => {
    expect(await password.refusals({ length: 0 })).to.include("length");
    expect(await password.refusals({ length: 2, minLower: 3 })).to.include("at least the sum");
  });
});
