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

/** Runs a command that must succeed, and returns its standard output. */
export async function succeed(cwd: string, command: string, ...args: string[]): Promise<string> {
  const { code, stdout, stderr } = await capture(command, args, { cwd });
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

/** A project that installs the package from `source`, and has only these files of its own. */
export async function consumer(dir: string, source: string, files: Record<string, string>): Promise<void> {
  const name = path.basename(dir);
  // Our locked versions, so that no new release of someone else's decides the test. npm drops those that nothing needs.
  const { packages } = JSON.parse(readFileSync(path.join(CHECKOUT, "package-lock.json"), "utf8")) as {
    packages: object;
  };
  mkdirSync(dir);
  for (const [file, text] of Object.entries({
    "package.json": JSON.stringify({ name }),
    "package-lock.json": JSON.stringify({ name, lockfileVersion: 3, packages: { ...packages, "": { name } } }),
    ...files,
  })) {
    writeFileSync(path.join(dir, file), text);
  }
  await succeed(dir, "npm", "install", source);
}
