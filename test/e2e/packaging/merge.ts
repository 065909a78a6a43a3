/** The upgrade of a template's copy, as docs/upgrading.md describes it. */
import { appendFileSync, readFileSync } from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { blockOf, succeed } from "./support";

const AS_SOMEONE =
  "export GIT_{AUTHOR,COMMITTER}_NAME=t GIT_{AUTHOR,COMMITTER}_EMAIL=t@invalid GIT_CONFIG_GLOBAL=/dev/null";
const shell = (dir: string, script: string) => succeed(dir, "bash", "-ec", `${AS_SOMEONE}\n${script}`);

/** Both sides change after the copy was made, and the copy must end with both changes. */
export async function expectMerge(copy: string, upstream: string): Promise<void> {
  const steps = (index: number) => blockOf("docs/upgrading.md", "A copy of the template", "sh", index);
  const commit = (dir: string, file: string, line: string) => {
    appendFileSync(path.join(dir, file), `${line}\n`);
    return shell(dir, `git add --all && git commit --quiet --message "Change ${file}"`);
  };
  await shell(copy, 'git init --quiet && git add --all && git commit --quiet --message "Start from clawfleet"');
  await commit(copy, "README.md", "A line of ours.");
  await commit(upstream, "docs/library.md", "A line of the next release.");
  await commit(upstream, "docs/library.md", "And another.");

  await shell(copy, steps(0).replace("https://HOST/OWNER/clawfleet.git", upstream));
  await shell(copy, steps(1));
  const read = (file: string) => readFileSync(path.join(copy, file), "utf8");
  expect(read("docs/library.md")).to.include("A line of the next release.\nAnd another.\n");
  expect(read("README.md")).to.include("A line of ours.");
  expect(read("Pulumi.yaml")).to.match(/^name: initech$/m);
  expect(read("Pulumi.dev.yaml")).to.include("initech:controlPlane");
}
