/** Text that fits a terminal. */
import { alignColumns } from "../shared/table";
import type { Use } from "./observation";
import { shareOf } from "./usage";

export const WIDTH = 100;
const CELLS = 8;

export function bar(use: Use | undefined): string {
  if (!use) return "-";
  const share = shareOf(use);
  const filled = "█".repeat(Math.min(CELLS, Math.round(share * CELLS)));
  return `${filled.padEnd(CELLS, "░")} ${String(Math.floor(share * 100)).padStart(3)}%`;
}

/** Breaks text between words. A command in backticks stays on one line if it can, so that it can be copied. */
export function wrap(text: string, first = "", rest = " ".repeat(first.length)): string {
  const room = WIDTH - rest.length;
  const words = text.match(new RegExp(`\`[^\`]{1,${room - 3}}\`\\S?|\\S{1,${room}}`, "g")) ?? [];
  const lines: string[] = [];
  for (const word of words) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + word.length < WIDTH) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push((last === undefined ? first : rest) + word);
  }
  return lines.join("\n");
}

/** A table whose first column loses its start where the rows would be too wide. Names differ at their ends. */
export function fitted(header: string[], rows: string[][]): string {
  const all = [header, ...rows];
  const excess = Math.max(...alignColumns(all).map(({ length }) => length)) - WIDTH;
  const room = Math.max(2, Math.max(...all.map(([name = ""]) => name.length)) - Math.max(0, excess));
  const cut = (name: string) => (name.length > room ? `…${name.slice(1 - room)}` : name);
  return alignColumns(all.map(([name = "", ...cells]) => [cut(name), ...cells])).join("\n");
}
