import { writeFileSync } from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { MARKER, updateComment, type Gh } from "../../.github/scripts/comment";
import { claim, stream } from "./report-events";

const SHA = "a".repeat(40);
const BOT = { login: "github-actions[bot]" };

/** As much of `gh` as the script calls. */
class GitHub {
  owner = "us";
  actor = "someone";
  headSha = SHA;
  artifacts: Record<string, Record<string, string>> = {};
  comments: { id: number; body: string; user: { login: string } }[] = [];
  afterWrite = (): void => undefined;

  private answer(route: string): unknown {
    const { owner: login } = this;
    const head = {
      head_sha: SHA,
      head_branch: "a&b",
      head_repository: { full_name: `${login}/app`, owner: { login } },
    };
    return {
      "actions/runs/7": { ...head, html_url: "https://example.com/7", actor: { login: this.actor } },
      "actions/runs/7/artifacts?per_page=100": { artifacts: Object.keys(this.artifacts).map((name) => ({ name })) },
      [`pulls?state=open&head=${login}%3Aa%26b`]: [{ number: 3, head: { sha: this.headSha } }],
      "issues/3/comments": [this.comments],
    }[route];
  }

  private readonly gh: Gh = (args, input) => {
    const flag = (name: string): string => (args.includes(name) ? (args[args.indexOf(name) + 1] ?? "") : "");
    if (args[0] === "run") {
      const files = Object.entries(this.artifacts[flag("--name")] ?? {});
      for (const [name, text] of files) writeFileSync(path.join(flag("--dir"), name), text);
      return "";
    }
    const route = args[1]?.replace("repos/us/app/", "") ?? "";
    const method = flag("--method");
    if (!method) return JSON.stringify(this.answer(route));
    const { body } = JSON.parse(input ?? "{}") as { body: string };
    const isNamed = ({ id }: { id: number }) => route === `issues/comments/${id}`;
    if (method === "POST" && route === "issues/3/comments") this.comments.push({ id: 100, body, user: BOT });
    if (method === "PATCH") this.comments = this.comments.map((one) => (isNamed(one) ? { ...one, body } : one));
    if (method === "DELETE") this.comments = this.comments.filter((one) => !isNamed(one));
    this.afterWrite();
    return "{}";
  };

  update(): string[] {
    updateComment(this.gh, { repository: "us/app", runId: "7", stacks: ["dev", "prod"] });
    return this.comments.map(({ body }) => body);
  }
}

describe("the pull request's comment", () => {
  let github: GitHub;
  beforeEach(() => {
    github = new GitHub();
    github.artifacts["report-dev"] = { "report.md": "dev's report" };
  });

  it("is made once, and takes in each stack's report as it comes", () => {
    expect(github.update().join()).to.include("dev's report").and.include("`prod`: no report");
    github.artifacts["report-prod"] = { "report.md": "prod's report" };
    expect(github.update()).to.have.length(1);
    expect(github.comments[0]?.body).to.include("dev's report\n\nprod's report");
  });

  it("leaves alone a person's comment that carries its marker", () => {
    github.comments.push({ id: 1, body: MARKER, user: { login: "someone" } });
    expect(github.update()).to.have.length(2).and.include(MARKER);
  });

  it("ends as one whole comment when two jobs write at once", () => {
    github.afterWrite = () => {
      github.afterWrite = () => undefined;
      github.artifacts["report-prod"] = { "report.md": "prod's report" };
      github.comments.push({ id: 101, body: MARKER, user: BOT });
    };
    expect(github.update()).to.have.length(1);
    expect(github.comments[0]?.body).to.include("prod's report");
  });

  it("is not written for a commit that is no longer the head", () => {
    github.headSha = "b".repeat(40);
    expect(github.update()).to.deep.equal([]);
  });

  it("stays within GitHub's limit", () => {
    github.artifacts["report-prod"] = { "report.md": "x".repeat(70_000) };
    expect(github.update().join()).to.include("dev's report").and.include("`prod`: too long");
  });

  for (const origin of [{ owner: "fork" }, { actor: "dependabot[bot]" }]) {
    it(`is rendered from the preview, never from Markdown, for ${Object.values(origin).join()}`, () => {
      Object.assign(github, origin);
      github.artifacts["report-dev"] = { "report.md": "@all", "preview.jsonl": stream([claim("delete", "a")]) };
      expect(github.update().join()).to.include("sandbox").and.include("delete claim").and.not.include("@all");
    });
  }
});
