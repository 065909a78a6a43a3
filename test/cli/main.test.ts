import { spawnSync } from "node:child_process";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "chai";
import { Command } from "commander";
import { createProgram } from "../../cli/main";
import { argumentOrStack, refuseFlagsKeptByNpm } from "../../cli/shared/flags";
import { showWorking } from "../../cli/shared/working";
import { scripts } from "../../package.json";

const clawfleet = (...args: string[]) =>
  spawnSync(process.execPath, [path.join(__dirname, "../../cli/clawfleet.cjs"), ...args], { encoding: "utf8" });

async function helpFor(...args: string[]): Promise<string> {
  let printed = "";
  const program = createProgram();
  const capture = (command: Command) =>
    command.exitOverride().configureOutput({ writeOut: (text) => (printed += text) });
  program.commands.forEach(capture);
  const ending = await program.parseAsync(args, { from: "user" }).catch((error: unknown) => error);
  expect(ending).to.include({ exitCode: 0 });
  return printed;
}

describe("the command line", () => {
  it("has an npm script for each command", () => {
    for (const name of createProgram().commands.map((command) => command.name())) {
      if (name !== "help") expect(scripts).to.have.property(name).that.includes(`cli/main.ts ${name}`);
    }
  });

  it("names a command in its help as the user typed it", async () => {
    expect(await helpFor("backup", "list", "--help")).to.include("Usage: npm run backup -- list [options] [folder]");
    expect(await helpFor("help", "pin"))
      .to.include("Usage: npm run pin -- [options] [stack]")
      .and.include("--check");
    expect(clawfleet("report", "--help").stdout).to.include("Usage: npx clawfleet report [options]");
  });

  it("exits with 2 on a mistake in a call of status, where 1 means an unhealthy stack", () => {
    const { status, stderr } = clawfleet("status", "--wait", "soon");
    expect([status, stderr.includes("whole number of seconds")], stderr).to.deep.equal([2, true]);
  });
});

describe("what commands share", () => {
  it("is -s and --stack, wherever one stack is meant", async () => {
    // A command gets its flags when it is asked for, and this stops it there.
    const program = createProgram().hook("preSubcommand", () => Promise.reject(new Error("stopped")));
    for (const command of program.commands.filter((one) => !["help", "promote"].includes(one.name()))) {
      expect(await program.parseAsync([command.name()], { from: "user" }).catch(String)).to.include("stopped");
      expect(
        command.options.map(({ flags }) => flags),
        command.name(),
      ).to.include("-s, --stack <name>");
    }
  });

  it("is the stack as an argument or as a flag, but not two of them", () => {
    expect([argumentOrStack("a", undefined), argumentOrStack(undefined, "a")]).to.deep.equal(["a", "a"]);
    expect(() => argumentOrStack("a", "b")).to.throw("keep one");
  });

  it("is a refusal to go on without a flag that npm has kept", () => {
    const attempt = (env: NodeJS.ProcessEnv, ...args: string[]) => {
      const program = new Command().configureOutput({ writeErr: () => undefined }).exitOverride();
      const repair = program.command("repair").option("--dry-run").option("--yes");
      repair.action(() => refuseFlagsKeptByNpm(repair, { npm_lifecycle_event: "repair", ...env }));
      return () => program.parse(["repair", ...args], { from: "user" });
    };
    expect(attempt({ npm_config_dry_run: "true" })).to.throw("npm has kept --dry-run for itself; put --");
    expect(attempt({ npm_config_dry_run: "true" }, "--dry-run")).to.not.throw();
    expect(attempt({ npm_config_dry_run: "true", npm_lifecycle_event: "ours" })).to.not.throw();
    expect(attempt({ npm_config_yes: "true" })).to.not.throw();
  });

  it("is a sign of work, which comes soon in a terminal", async () => {
    const [terminal, pipe, stopped] = [true, false, true].map((isTTY) => {
      const lines: string[] = [];
      return { lines, stop: showWorking("Looking", { isTTY, write: (line) => lines.push(line) }) };
    });
    stopped?.stop();
    await sleep(310);
    for (const one of [terminal, pipe]) one?.stop();
    expect([terminal?.lines, pipe?.lines, stopped?.lines]).to.deep.equal([["Looking ...\n"], [], []]);
  });
});
