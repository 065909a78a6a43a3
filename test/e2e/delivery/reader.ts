/** Someone who types a page's commands into one shell, in their order and leaving none out. */
import { appendFileSync, writeFileSync } from "node:fs";
import { expect } from "chai";
import type { Output } from "../../../sandbox/system/process";
import type { Page } from "../../docs/page";

export interface Habits {
  /** What stands for each placeholder and each real address of the page. */
  fillIn: Record<string, string>;
  /** What is typed when a command that ends in these words asks for a value. */
  answers: Record<string, string>;
  /** A scratch file, which carries the shell's variables and functions from one command to the next. */
  shellState: string;
  bash(script: string): Promise<Output>;
}

/** A loop or a function is one command. */
const commandsIn = (block: string): string[] => block.trim().split(/\n+(?=[^\s}])(?!done\b)/);

export const filledIn = (text: string, values: Record<string, string>): string =>
  Object.entries(values).reduce((all, [placeholder, value]) => all.replaceAll(placeholder, value), text);

export class Reader {
  /** The commands that have not been reached yet. */
  readonly ahead: { section: string; command: string }[];
  /** Those that the page sets. */
  private readonly variables: string[];

  constructor(
    page: Page,
    private readonly habits: Habits,
  ) {
    const blocks = page.code.filter(({ language }) => language === "sh");
    this.ahead = blocks.flatMap(({ section, text }) => commandsIn(text).map((command) => ({ section, command })));
    this.variables = page.code.flatMap(({ text }) => text.match(/(?<=^(?:export )?)[A-Z_]+(?==)/gm) ?? []);
    writeFileSync(habits.shellState, "");
  }

  /** Passes over the next commands, which must be exactly these. */
  passOver(...commands: string[]): void {
    expect(this.ahead.splice(0, commands.length).map(({ command }) => command)).to.deep.equal(commands);
  }

  /** Types the next command, which must begin with `start`, and leaves its result to the caller. */
  async attempt(start = ""): Promise<{ code: number; text: string }> {
    const { command = "" } = this.ahead.shift() ?? {};
    expect(command && command.startsWith(start), `the page goes on with ${start}, not ${command}`).to.equal(true);
    const { fillIn, answers, shellState } = this.habits;
    const [, answer = ""] = Object.entries(answers).find(([end]) => command.endsWith(end)) ?? [];
    const script = [
      `source '${shellState}'; set -eo pipefail; exec <<<'${answer}'`,
      filledIn(command, fillIn),
      `{ declare -f; declare -p ${this.variables.join(" ")} 2>/dev/null || true; } >'${shellState}'`,
    ];
    const began = Date.now();
    const { code, stdout, stderr } = await this.habits.bash(script.join("\n"));
    const text = stdout + stderr;
    const { CLAWFLEET_E2E_LOG: log } = process.env;
    if (log) appendFileSync(log, `\n$ ${command} (exit ${code}, ${Date.now() - began} ms)\n${text.slice(-20_000)}`);
    return { code, text };
  }

  /** Types the next command, which must succeed, and returns what it printed. */
  async type(start = ""): Promise<string> {
    const command = this.ahead[0]?.command ?? "";
    const { code, text } = await this.attempt(start);
    expect(code, `${command}\n${text.slice(-4000)}`).to.equal(0);
    return text;
  }

  /** Types all before the next command that begins with `start`, and returns what they printed. */
  upTo(start: string): Promise<string> {
    return this.typeSome(this.ahead.findIndex(({ command }) => command.startsWith(start)));
  }

  /** Types all to the end of the section whose heading has these words, and returns what they printed. */
  through(words: string): Promise<string> {
    const last = this.ahead.findLastIndex(({ section }) => section.includes(words));
    return this.typeSome(last < 0 ? last : last + 1);
  }

  private async typeSome(count: number): Promise<string> {
    expect(count, "the place on the page").to.be.at.least(0);
    let printed = "";
    for (let typed = 0; typed < count; typed++) printed += await this.type();
    return printed;
  }
}
