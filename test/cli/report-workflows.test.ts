import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { parse } from "yaml";

interface Job {
  uses?: string;
  environment?: string;
  permissions?: Record<string, string>;
  steps?: { uses?: string; run?: string; with?: Record<string, unknown> }[];
}

const read = (file: string): string => readFileSync(path.join(__dirname, "../../.github", file), "utf8");

describe("the workflows' rules", () => {
  const files = readdirSync(path.join(__dirname, "../../.github/workflows")).map((name) => `workflows/${name}`);
  const jobs = files.flatMap((file) => Object.values((parse(read(file)) as { jobs: Record<string, Job> }).jobs));
  const setup = (parse(read("actions/setup/action.yml")) as { runs: Job }).runs;
  const steps = [...jobs, setup].flatMap((job) => job.steps ?? []);

  it("pin every action by commit", () => {
    const actions = steps.flatMap(({ uses }) => (uses && !uses.startsWith("./") ? uses : []));
    expect(actions).to.not.have.length(0);
    for (const action of actions) expect(action).to.match(/@[0-9a-f]{40}$/);
  });

  it("put no expression into a shell line", () => {
    expect(steps.filter(({ run }) => run?.includes("${{"))).to.deep.equal([]);
  });

  it("state their permissions, and never run on pull_request_target", () => {
    for (const file of files)
      expect(read(file), file)
        .to.match(/^permissions:/m)
        .and.not.include("pull_request_target");
  });

  it("give a token that writes only to the default branch's code", () => {
    const writers = jobs.filter((job) => job.steps && Object.values(job.permissions ?? {}).includes("write"));
    expect(writers.map((job) => job.steps?.[0]?.with?.ref)).to.deep.equal([
      "${{ github.event.repository.default_branch }}",
    ]);
  });

  it("use secrets only in an environment", () => {
    const holders = jobs.filter((job) => JSON.stringify(job).includes("secrets."));
    expect(holders.map(({ environment }) => environment?.replace(/\$\{\{.*\}\}/, "STACK"))).to.have.members([
      "STACK",
      "STACK-preview",
      "STACK-drift",
      "first-run",
      "first-run",
    ]);
  });
});
