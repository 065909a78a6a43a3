import type { StackFile } from "./edits";

/** The edit that a refusal of the guard asks for, read from its text as an operator would. Empty for any other text. */
export function adviceIn(message: string, file: StackFile): StackFile {
  const edit: StackFile = {};
  for (const [, key = "", fix = ""] of message.matchAll(/^ {2}- (\S+) is (.*)$/gm)) {
    const [, confirmation, value] = /set (confirm\.\w+) to (\S+)/.exec(fix) ?? [];
    const [, pool] = /raise (\S+)\.generation as well/.exec(fix) ?? [];
    const [, size] = /; use (\d+Gi) or more|$/.exec(fix) ?? [];
    const [, version] = /cannot go back(?: from|; use) (v[^;\s]+)/.exec(fix) ?? [];
    if (confirmation) edit[confirmation] = value;
    else if (pool) edit[`${pool}.generation`] = Number(file[`${pool}.generation`] ?? 1) + 1;
    else if (fix.includes("then set it to true")) edit[key] = true;
    else if (size ?? version) edit[key] = size ?? version;
  }
  return edit;
}
