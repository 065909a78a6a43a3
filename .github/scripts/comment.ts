/** Keeps one comment on a pull request that shows the reports of its latest run. */
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { Command } from "commander";
import { z } from "zod";
import { run } from "../../cli/shared/run";
import { reportRehearsal } from "./rehearsal";

export const MARKER = "<!-- clawfleet preview -->";
const AUTHOR = "github-actions[bot]";
const MAX_COMMENT_LENGTH = 65_536;
const MAX_ATTEMPTS = 5;

/** Runs GitHub's CLI and returns what it printed. */
export type Gh = (args: string[], input?: string) => string;

const user = z.object({ login: z.string() });
const workflowRun = z.object({
  html_url: z.url(),
  head_sha: z.string().regex(/^[0-9a-f]{40}$/),
  head_branch: z.string(),
  head_repository: z.object({ full_name: z.string(), owner: user }),
  actor: user,
});
const pulls = z.array(z.object({ number: z.number(), head: z.object({ sha: z.string() }) }));
const artifacts = z.object({ artifacts: z.array(z.object({ name: z.string() })) });
const commentPages = z.array(z.array(z.object({ id: z.number(), body: z.string(), user: user.nullable() })));

export interface Target {
  repository: string;
  runId: string;
  stacks: string[];
}

class PullRequestRun {
  private readonly run: z.output<typeof workflowRun>;

  constructor(
    private readonly gh: Gh,
    private readonly target: Target,
  ) {
    this.run = workflowRun.parse(this.get(`actions/runs/${target.runId}`));
  }

  private get(route: string, ...flags: string[]): unknown {
    return JSON.parse(this.gh(["api", `repos/${this.target.repository}/${route}`, ...flags]));
  }

  send(method: string, route: string, body?: string): void {
    const args = ["api", `repos/${this.target.repository}/${route}`, "--method", method];
    if (body === undefined) this.gh(args);
    else this.gh([...args, "--input", "-"], JSON.stringify({ body }));
  }

  /** From what GitHub says of the run, never from its artifacts. None once a newer commit is pushed. */
  pullRequest(): number | undefined {
    const { head_repository: from, head_branch: branch, head_sha: sha } = this.run;
    const open = pulls.parse(this.get(`pulls?state=open&head=${encodeURIComponent(`${from.owner.login}:${branch}`)}`));
    return open.find(({ head }) => head.sha === sha)?.number;
  }

  comments(pull: number) {
    const all = commentPages.parse(this.get(`issues/${pull}/comments`, "--paginate", "--slurp")).flat();
    return all.filter((comment) => comment.user?.login === AUTHOR && comment.body.startsWith(MARKER));
  }

  /** The runs that get no secrets, as in preview.yml. */
  private get isRehearsal(): boolean {
    return this.run.head_repository.full_name !== this.target.repository || this.run.actor.login === "dependabot[bot]";
  }

  private report(stack: string): string {
    const { repository, runId } = this.target;
    const dir = mkdtempSync(path.join(tmpdir(), "report-"));
    const read = (name: string) => (existsSync(path.join(dir, name)) ? readFileSync(path.join(dir, name), "utf8") : "");
    try {
      this.gh(["run", "download", runId, "--repo", repository, "--name", `report-${stack}`, "--dir", dir]);
      return this.isRehearsal ? reportRehearsal(stack, read).markdown : read("report.md").trim();
    } finally {
      rmSync(dir, { recursive: true });
    }
  }

  body(): string {
    const { runId, stacks } = this.target;
    const uploaded = artifacts.parse(this.get(`actions/runs/${runId}/artifacts?per_page=100`)).artifacts;
    const where = this.isRehearsal ? ", against a sandbox and not the real stacks" : "";
    const intro = `${MARKER}\n[Preview](${this.run.html_url}) of ${this.run.head_sha}${where}.`;
    const share = (MAX_COMMENT_LENGTH - intro.length) / stacks.length - 2;
    const sections = stacks.map((stack) => {
      const report = uploaded.some(({ name }) => name === `report-${stack}`) ? this.report(stack) : "";
      if (!report) return `## \`${stack}\`: no report\n\nIt is running, waits for approval, or stopped early.`;
      return report.length <= share ? report : `## \`${stack}\`: too long for a comment\n\nSee the run's summary.`;
    });
    return [intro, ...sections].join("\n\n");
  }
}

/** Each stack's job does this, perhaps at once, so it looks again after writing until nothing is left to put right. */
export function updateComment(gh: Gh, target: Target): string {
  const source = new PullRequestRun(gh, target);
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const pull = source.pullRequest();
    if (pull === undefined) return "No open pull request is at this run's commit.";
    const [kept, ...doubles] = source.comments(pull);
    const body = source.body();
    if (!kept) source.send("POST", `issues/${pull}/comments`, body);
    else if (kept.body !== body) source.send("PATCH", `issues/comments/${kept.id}`, body);
    else if (doubles.length === 0) return `The comment on #${pull} is up to date.`;
    for (const { id } of doubles) {
      try {
        source.send("DELETE", `issues/comments/${id}`);
      } catch {
        // Another job was first. If it was something else, the next look finds the comment again.
      }
    }
  }
  throw new Error(`The comment was still not as written after ${MAX_ATTEMPTS} attempts; run this job again.`);
}

if (require.main === module) {
  const gh: Gh = (args, input) => execFileSync("gh", args, { input, encoding: "utf8", maxBuffer: Infinity });
  const command = new Command("comment")
    .requiredOption("--repository <owner/name>")
    .requiredOption("--run-id <id>", "of the pull request's workflow")
    .requiredOption("--stacks <names...>")
    .action((target: Target) => console.log(updateComment(gh, target)));
  run(() => command.parseAsync());
}
