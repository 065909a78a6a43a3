/** All that docs/production.md expects its reader to have, in a sandbox. */
import { appendFileSync, copyFileSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { expect } from "chai";
import type { RunOptions, Sandbox } from "../../../sandbox/sandbox";
import { succeed } from "../../../sandbox/system/process";
import type { Page } from "../../docs/page";
import { fixtureFile, type FixtureStack } from "../../support/fixtures";
import { Stack } from "../stack/harness";
import { filledIn, Reader } from "./reader";

export const NEXT_TAG = "v2026.10.1";
export const READ_TOKEN = "r".repeat(64);
/** Staging shares dev's, so that `promote` is tried both with and without a view of the target's cluster. */
export const PASSPHRASES = { dev: "of-dev", staging: "of-dev", prod: "of-prod" };

const STATE_KEYS = { STATE_ACCESS_KEY: "STATEKEY", STATE_SECRET_KEY: "secret-of-the-state" };
const ANSWERS = {
  "backups.accessKey": "BACKUPKEY",
  "backups.secretKey": "secret-of-the-backups",
  "monitoring.slack": "https://slack.sandbox.invalid/hook",
  "monitoring.heartbeat": "https://heartbeat.sandbox.invalid/beat",
};

/** GitHub cannot be had here. This takes the place of its CLI, and notes each call with its input. */
const GH = '#!/bin/sh\nprintf "%s\\t%s\\n" "$*" "$(if [ "$1" = secret ]; then cat; fi)" >>"$0.calls"\n';

export class Newcomer {
  readonly reader: Reader;
  /** The repository that stands for the one on GitHub. */
  readonly origin: string;
  /** What they have in their environment besides the page's settings. */
  readonly env: NodeJS.ProcessEnv;

  constructor(
    private readonly sandbox: Sandbox,
    private readonly page: Page,
    registry: string,
  ) {
    this.origin = this.beside("origin.git");
    this.env = {
      CLAWFLEET_MIRRORS: `*=${registry}`,
      // The page must name these itself.
      HCLOUD_TOKEN: undefined,
      PULUMI_CONFIG_PASSPHRASE: undefined,
      PULUMI_BACKEND_URL: undefined,
      // Says yes where Pulumi would ask.
      PULUMI_SKIP_CONFIRMATIONS: "true",
      PULUMI_SKIP_CHECKPOINTS: "true",
      // Neither the page nor a slip in it can lead away from loopback.
      PULUMI_API: "http://127.0.0.1:1",
      AWS_EC2_METADATA_DISABLED: "true",
      GIT_ALLOW_PROTOCOL: "file",
      GIT_CONFIG_GLOBAL: this.beside("gitconfig"),
    };
    this.reader = new Reader(page, {
      fillIn: { NEW_TAG: NEXT_TAG, "https://github.com/$REPO.git": this.origin },
      answers: ANSWERS,
      shellState: this.beside("shell"),
      bash: (script) => sandbox.run("bash", ["-c", script], { env: this.env }),
    });
  }

  private beside = (name: string): string => path.join(this.sandbox.dir, "..", name);

  /** Makes the buckets, and a clone's stack files and repository. The three stacks share one Hetzner project. */
  async prepare(shipped: FixtureStack[]): Promise<void> {
    const { s3, dir, binDir } = this.sandbox;
    for (const bucket of ["acme-state", "acme-backups"]) s3.addBucket(bucket);
    s3.addAccount(STATE_KEYS.STATE_ACCESS_KEY, STATE_KEYS.STATE_SECRET_KEY);
    s3.addAccount(ANSWERS["backups.accessKey"], ANSWERS["backups.secretKey"]);
    for (const stack of shipped) copyFileSync(fixtureFile(stack), path.join(dir, `Pulumi.${stack}.yaml`));
    const project = path.join(dir, "Pulumi.yaml");
    writeFileSync(project, readFileSync(project, "utf8").replace("value: 3s", "value: 50ms"));
    writeFileSync(path.join(binDir, "gh"), GH, { mode: 0o755 });
    writeFileSync(this.beside("gitconfig"), "[user]\nname = t\nemail = t@invalid\n");
    await succeed("git", "init", "--quiet", dir);
    await succeed("git", "init", "--quiet", "--bare", this.origin);
  }

  /** Saves the page's file of settings for a stack, and returns that stack as a shell that has loaded it sees it. */
  saveSettings(name: FixtureStack): Stack {
    const { s3, hetzner } = this.sandbox;
    const text = filledIn(this.page.code.find(({ language }) => language === "bash")?.text ?? "", {
      "=prod": `=${name}`,
      "=PASSPHRASE": `=${PASSPHRASES[name]}`,
      "https://nbg1.your-objectstorage.com": s3.endpoint,
      ...STATE_KEYS,
      "=WRITE_TOKEN": `=${hetzner.token}`,
      "=READ_TOKEN": `=${READ_TOKEN}`,
    });
    expect(text, "the state stays on loopback").to.include(`?endpoint=${s3.endpoint}&`);
    writeFileSync(this.beside(`${name}.env`), text);
    const run = (command: string, args: readonly string[], options?: RunOptions) =>
      this.sandbox.run("bash", ["-c", `source ../${name}.env; exec "$@"`, "-", command, ...args], {
        ...options,
        env: { ...this.env, ...options?.env },
      });
    return new Stack({ ...this.sandbox, run }, name);
  }

  dropSetting(name: FixtureStack, variable: string): void {
    appendFileSync(this.beside(`${name}.env`), `unset ${variable}\n`);
  }

  /** What `gh` was told to set in an environment, as a workflow names it: `secrets.NAME` or `vars.NAME`. */
  givenTo(environment: string): Record<string, string> {
    const calls = readFileSync(path.join(this.sandbox.binDir, "gh.calls"), "utf8");
    const sets = calls.matchAll(/^(secret|variable) set (\w+) --repo acme\/claw --env (\S+)(?: --body (\S+))?\t(.*)/gm);
    return Object.fromEntries(
      [...sets].flatMap(([, kind, name = "", to, body, input = ""]) =>
        to === environment ? [[`${kind === "secret" ? "secrets" : "vars"}.${name}`, body ?? input]] : [],
      ),
    );
  }
}
