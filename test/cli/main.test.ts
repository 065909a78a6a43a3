import { spawnSync } from "node:child_process";
import path from "node:path";
import { expect } from "chai";
import type { Command } from "commander";
import { createProgram } from "../../cli/main";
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
      .to.include("Usage: npm run pin -- [options] <stack>")
      .and.include("--check");
    expect(clawfleet("report", "--help").stdout).to.include("Usage: npx clawfleet report [options]");
  });

  it("exits with 2 on a mistake in a call of status, where 1 means an unhealthy stack", () => {
    const { status, stderr } = clawfleet("status", "--wait", "soon");
    expect([status, stderr.includes("whole number of seconds")], stderr).to.deep.equal([2, true]);
  });
});
