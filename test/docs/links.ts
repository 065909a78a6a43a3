/** Links that lead nowhere. Those to other sites are not followed. */
import { existsSync } from "node:fs";
import path from "node:path";
import { ROOT, type Page } from "./page";

function isBroken(manual: Page[], from: string, link: string): boolean {
  if (/^[a-z]+:/.test(link)) return false;
  const [target = "", anchor] = decodeURI(link).split("#");
  const file = target ? path.posix.join(path.posix.dirname(from), target) : from;
  const page = manual.find((one) => one.file === file);
  return page ? anchor !== undefined && !page.anchors.includes(anchor) : !existsSync(path.join(ROOT, file));
}

export const brokenLinks = ({ file, links }: Page, manual: Page[]): string[] =>
  links.filter((link) => isBroken(manual, file, link));

/** Messages, alerts and comments name a page by its path from the project's root. */
export const brokenMentions = (text: string, manual: Page[]): string[] =>
  (text.match(/(?<![\w/])docs\/[\w-]+\.md(#[\w-]+)?/g) ?? []).filter((link) => isBroken(manual, "README.md", link));
