import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { expect } from "chai";
import { CHECKOUT } from "../../../sandbox/system/paths";
import { capture } from "../../../sandbox/system/process";
import { FIXTURES } from "../../support/fixtures";
import { standInLonghorn } from "../reference";

/** What keeps these tests short: npm's cache, and the small stand-in for Longhorn's manifest. */
export function quickSettings(dir: string): Record<string, string> {
  return {
    npm_config_prefer_offline: "true",
    npm_config_audit: "false",
    npm_config_fund: "false",
    npm_config_update_notifier: "false",
    ...standInLonghorn(dir),
  };
}

/** npm tells HTTPS from HTTP by its own stack trace, and downloads nothing with the short ones of less-cpu.cjs. */
export const FOR_NPM = { NODE_OPTIONS: "" };

/** Runs a command that must succeed, and returns its standard output. */
export async function succeed(cwd: string, command: string, ...args: string[]): Promise<string> {
  const { code, stdout, stderr } = await capture(command, args, { cwd, env: { ...process.env, ...FOR_NPM } });
  expect(code, `${command} ${args.join(" ")}\n${stdout.slice(-3000)}${stderr.slice(-3000)}`).to.equal(0);
  return stdout;
}

/** A repository whose one commit is the working tree, with the name and the stacks that we ship. */
export async function publishWorkingTree(dir: string): Promise<void> {
  const filter = (file: string): boolean =>
    !/^(\.git|node_modules|dist|Pulumi\..*)$/.test(path.relative(CHECKOUT, file));
  cpSync(CHECKOUT, `${dir}.tree`, { recursive: true, filter });
  cpSync(FIXTURES, `${dir}.tree`, { recursive: true });
  await succeed(`${dir}.tree`, "npm", "pkg", "set", "name=clawfleet");
  const git = (...args: string[]) =>
    succeed(`${dir}.tree`, "git", "-c", "user.name=t", "-c", "user.email=t@invalid", ...args);
  await git("init", "--quiet");
  await git("add", "--all");
  await git("commit", "--quiet", "--no-gpg-sign", "--no-verify", "--message", "The working tree");
  await git("clone", "--quiet", ".", dir);
}

const { packages } = JSON.parse(readFileSync(path.join(CHECKOUT, "package-lock.json"), "utf8")) as {
  packages: Record<string, { version: string }>;
};

export const lockedVersion = (name: string): string => packages[`node_modules/${name}`]?.version ?? "";

/** A project with only these files, in which npm has yet to run. */
export function newProject(dir: string, files: Record<string, string>): void {
  const name = path.basename(dir);
  // Our locked versions, so that no new release of someone else's decides the test. npm drops those that nothing needs.
  const lock = JSON.stringify({ name, lockfileVersion: 3, packages: { ...packages, "": { name } } });
  mkdirSync(dir);
  for (const [file, text] of Object.entries({ "package-lock.json": lock, ...files })) {
    writeFileSync(path.join(dir, file), text);
  }
}

/** A block of code in this language below a heading of one of the manual's pages, by default the first. */
export function blockOf(page: string, heading: string, language: string, index = 0): string {
  const [, section = ""] = readFileSync(path.join(CHECKOUT, page), "utf8").split(`## ${heading}\n`);
  const blocks = section.split(/^##+ /m)[0]?.matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, "gm")) ?? [];
  const block = [...blocks][index]?.[1];
  if (!block) throw new Error(`${page} has no such block of ${language} below "${heading}"`);
  return block;
}
