import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { cacheEntry, installOnce, isInstalled } from "../../../sandbox/tools/cache";
import { describeOnLinux, isolated, rejection, until } from "./support";

describeOnLinux("the tool cache", () => {
  const inTemp = isolated();
  beforeEach(() => (process.env.CLAWFLEET_CACHE = inTemp()));

  it("keeps different recipes apart", () => {
    expect(cacheEntry("tool", ["1"]))
      .to.equal(cacheEntry("tool", ["1"]))
      .and.not.equal(cacheEntry("tool", ["2"]));
  });

  it("installs once when two ask at the same time", async () => {
    const said: string[] = [];
    let installs = 0;
    const ask = () =>
      installOnce(
        cacheEntry("tool", []),
        (line) => said.push(line),
        async (dir) => {
          installs++;
          mkdirSync(dir);
          await until("the other waits", () => said.length > 0);
        },
      );
    await Promise.all([ask(), ask()]);
    expect(installs).to.equal(1);
    expect(said[0]).to.include("Waiting for another sandbox");
  });

  it("starts afresh after an install that broke off", async () => {
    const entry = cacheEntry("tool", []);
    const install = (outcome: () => Promise<void>, file: string) =>
      installOnce(
        entry,
        () => undefined,
        (dir) => {
          mkdirSync(dir);
          writeFileSync(path.join(dir, file), "");
          return outcome();
        },
      );
    expect(await rejection(install(() => Promise.reject(new Error("cut")), "half"))).to.equal("cut");
    expect(isInstalled(entry)).to.equal(false);

    await install(() => Promise.resolve(), "whole");
    expect([isInstalled(entry), existsSync(path.join(entry, "half"))]).to.deep.equal([true, false]);
  });
});
