import { expect } from "chai";
import type { Bucket } from "../../../config/schema/s3";
import { backupStore } from "../../../operations/backups/store.step";
import type { StepContext } from "../../../operations/base/step";
import { failureOf, FOLDER, useShelf } from "./bucket";

describe("the check of a bucket", () => {
  const shelf = useShelf();
  const check = (changes: Partial<Bucket> = {}) =>
    backupStore.apply(
      { bucket: { ...shelf().settings, ...changes }, folder: FOLDER, name: "prod" },
      undefined,
      {} as StepContext,
    );

  it("leaves only a manifest, whose date a second check keeps", async () => {
    await check();
    const manifest = () => String(shelf().s3.read("claw", `${FOLDER}/clawfleet.json`));
    const first = manifest();
    await check();
    expect([shelf().s3.keys("claw"), manifest()]).to.deep.equal([[`${FOLDER}/clawfleet.json`], first]);
  });

  it("names the key to mend", async () => {
    expect(await failureOf(check({ accessKey: "other" }))).to.match(/^backups.accessKey is unknown to http/);
    expect(await failureOf(check({ secretKey: "other" }))).to.match(/^backups.secretKey does not go with/);
    expect(await failureOf(check({ bucket: "other" }))).to.match(/^backups.bucket is "other", but .* no such bucket/);
    await shelf().s3.stop();
    expect(await failureOf(check())).to.match(/^Could not list .* check backups.endpoint/);
  });
});
