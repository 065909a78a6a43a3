/** A Markdown page, as the parts that can be wrong. */
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import Slugger from "github-slugger";
import MarkdownIt from "markdown-it";

export const ROOT = path.join(__dirname, "../..");

export interface Code {
  /** A fenced block's language. Code within a sentence has `inline`. */
  language: string;
  text: string;
  /** The last heading above it. */
  section: string;
}

export interface Page {
  /** From the project's root. */
  file: string;
  /** Those of its headings, as GitHub makes them. */
  anchors: string[];
  links: string[];
  code: Code[];
}

const markdown = new MarkdownIt({ html: true });

export function parsePage(file: string, text = readFileSync(path.join(ROOT, file), "utf8")): Page {
  const page: Page = { file, anchors: [], links: [], code: [] };
  const slugger = new Slugger();
  let section = "";
  markdown.parse(text, {}).forEach(({ type, info, content, children }, index, tokens) => {
    if (type === "fence") page.code.push({ language: info.trim(), text: content, section });
    if (tokens[index - 1]?.type === "heading_open") {
      section = (children ?? []).map((child) => child.content).join("");
      page.anchors.push(slugger.slug(section));
    }
    for (const child of children ?? []) {
      const target = child.attrGet("href") ?? child.attrGet("src");
      if (target !== null) page.links.push(String(target));
      if (child.type === "code_inline") page.code.push({ language: "inline", text: child.content, section });
    }
  });
  return page;
}

export function readManual(): Page[] {
  const pages = readdirSync(path.join(ROOT, "docs")).filter((name) => name.endsWith(".md"));
  return ["README.md", ...pages.map((name) => `docs/${name}`)].map((file) => parsePage(file));
}
