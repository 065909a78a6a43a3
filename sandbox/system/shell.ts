import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";

/** One word for a POSIX shell, whatever the text holds. */
export const quote = (text: string): string =>
  /^[\w./:=-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;

export function writeScript(file: string, body: string): void {
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
}

/** A script body that becomes `command`. Unlike a symlink, it leaves `$0` true for a wrapper that looks beside itself. */
export const execLine = (...command: string[]): string => `exec ${command.map(quote).join(" ")} "$@"`;
