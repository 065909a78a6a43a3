import { expect } from "chai";
import { BucketClient } from "../../operations/backups/bucket";
import type { StepContext } from "../../operations/base/step";
import { describeError } from "../../operations/base/wait";
import { loadedDatabase, type Load } from "../../operations/clawmanager/load.step";
import { replace } from "./clock";
import { Database, HALF_LOADED, TEMPLATE } from "./database";
import { exportsOf } from "./modules";
import { useModel } from "./setup";

describe("a load over a database that has data", () => {
  const afterwards = useModel();

  function deploy() {
    const database = new Database();
    afterwards(replace(exportsOf.kube, "connect", () => Promise.resolve(database.kube)));
    afterwards(replace(exportsOf.job, "runJob", (_kube, job) => database.runJob(job)));
    afterwards(replace(exportsOf.pick, "findSource", () => Promise.resolve("folder")));
    afterwards(replace(exportsOf.dumpKey, "foreignDumpKey", () => Promise.resolve(undefined)));
    afterwards(replace(BucketClient, "open", () => Promise.resolve({} as BucketClient)));
    let state = { kubeconfig: "", loaded: "" };

    /** @returns why it failed, or "" */
    async function up(dump?: string, callsLeft = Infinity): Promise<string> {
      const load = { dump, generation: 1, source: {}, ownFolder: "own", template: TEMPLATE, seconds: 60 } as Load;
      const news = { kubeconfig: "", ...(dump && { load }), ...(database.record && { driftAt: 1 }) };
      if (!loadedDatabase.changed?.(state, news)) return "";
      database.callsLeft = callsLeft;
      try {
        const outputs = await loadedDatabase.apply(news, state, {} as StepContext);
        // The rollout that a new value causes.
        if (outputs.loaded !== state.loaded) database.replicas = 3;
        state = { ...news, ...outputs };
        return "";
      } catch (error) {
        return describeError(error);
      }
    }
    const expectRunningOn = (content: string) =>
      expect([database.content, database.replicas, database.record]).to.deep.equal([content, 3, undefined]);
    return { database, up, expectRunningOn };
  }

  it("is undone after it has broken off, even twice, as its message says", async () => {
    const { database, up, expectRunningOn } = deploy();
    await up("broken");
    expect(await up("broken")).to.match(/take the edit back and run `pulumi up`.*\(dump 2-replaced\)/);
    expect([database.content, database.replicas]).to.deep.equal([HALF_LOADED, 0]);
    expect(await up()).to.equal("");
    expectRunningOn("today's");
  });

  it("goes on with another dump, as its message says", async () => {
    const { up, expectRunningOn } = deploy();
    expect(await up("broken")).to.include("Run `pulumi up` again to load this dump or another");
    expect(await up("good")).to.equal("");
    expectRunningOn("last week's");
  });

  it("is undone without the bucket if it never touched the database", async () => {
    const { database, up, expectRunningOn } = deploy();
    expect(await up("missing")).to.include("Cannot read dump missing");
    database.bucketIsUp = false;
    expect(await up()).to.equal("");
    expectRunningOn("today's");
  });

  it("starts the app again by itself if the database cannot be saved", async () => {
    const { database, up, expectRunningOn } = deploy();
    database.bucketIsUp = false;
    expect(await up("good")).to.include("could not be saved first");
    expectRunningOn("today's");
  });

  it("keeps what was written after someone started the app by hand", async () => {
    for (let calls = 1; ; calls++) {
      const { database, up, expectRunningOn } = deploy();
      if (!(await up("good", calls))) return;
      Object.assign(database, { replicas: 3, content: "newer" });
      expect(await up()).to.equal("");
      expectRunningOn("newer");
    }
  });

  for (const dump of ["good", "broken"]) {
    it(`is undone wherever the load of a ${dump} dump and its undo are killed, and can then be asked for again`, async () => {
      const reached = new Set<string>();
      for (let first = 1; first < 20; first++) {
        for (let second = 1; second < 12; second++) {
          const { database, up, expectRunningOn } = deploy();
          await up(dump, first);
          // It has ended, and so has taken effect.
          if (!database.record && database.content === "last week's") continue;
          reached.add(database.content);
          const failure = await up(undefined, second);
          // Killed between its last call and Pulumi's saving of its outputs, which nothing can make up for.
          const isUnsaved = failure !== "" && !database.record;
          expect(await up()).to.equal("");
          expectRunningOn("today's");
          if (isUnsaved) continue;
          expect(await up("good")).to.equal("");
          expectRunningOn("last week's");
        }
      }
      expect(reached.size).to.equal(2);
    });
  }
});
