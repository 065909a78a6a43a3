/** Scripts, commands and flags that a page names and the project does not have. */
import { createProgram } from "../../cli/main";
import { scripts } from "../../package.json";
import type { Code } from "./page";

const COMMANDS = createProgram().commands.map((command) => command.name());

/** @param isInSource whether the code has this flag. To ask the commands would load them all, which takes seconds. */
export function unknownCommands({ text }: Code, isInSource: (name: string) => boolean): string[] {
  const calls = text.matchAll(/(npm run|npx clawfleet)(?: -s)? ([a-z][\w:-]*)(?: --(?= ))?((?:(?! -- )[^\n#|;&])*)/g);
  return [...calls].flatMap(([, runner = "", name = "", rest = ""]) => {
    const known = runner === "npm run" ? Object.keys(scripts) : COMMANDS;
    if (!known.includes(name)) return `${runner} ${name}`;
    return (rest.match(/--[a-z][\w-]*/g) ?? []).flatMap((flag) => (isInSource(flag) ? [] : `${name} ${flag}`));
  });
}
