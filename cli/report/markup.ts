/** A report's blocks, and their two forms. Whatever a preview supplied is a `Quoted`, or in a code block. */
import { stripVTControlCharacters } from "node:util";
import { commandLine } from "../../config/environment/invocation";
import { alignColumns, indent } from "../shared/table";

export interface Quoted {
  quoted: string;
}
/** Plain strings are the report's own words. */
export type Text = string | Quoted | (string | Quoted)[];

export type Block =
  | { title: Text }
  | { heading: string }
  | { paragraph: Text }
  | { header: string[]; rows: Text[][] }
  | { code: string[] }
  | { mermaid: string[] };

export const quote = (quoted: string): Quoted => ({ quoted });

/** Three stacks' reports share a GitHub comment, which holds 65,536 characters. */
export const MAX_MARKDOWN_LENGTH = 20_000;
const MAX_LINE_LENGTH = 500;
const ROW_LIMITS = [Infinity, 100, 50, 25, 10, 5, 2, 1];

/** One line, without escape sequences and the invisible characters that reorder or hide text. */
const printable = (text: string): string => stripVTControlCharacters(text).replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, " ");

const clipped = (line: string): string => (line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH)}…` : line);

const inline = (text: Text, show: (quoted: string) => string): string =>
  [text]
    .flat()
    .map((part) => (typeof part === "string" ? part : show(printable(part.quoted))))
    .join("");

/** GitHub reads no markup, link or mention in code. Only a backtick could end it, and a bar its table cell. */
const asCode = (text: string): string => clipped(text).replaceAll("`", "'").replaceAll("|", "¦");
const markdown = (text: Text): string => inline(text, (quoted) => `\`${asCode(quoted).trim() || " "}\``);

function markdownBlock(block: Block, limit: number): string[] {
  if ("title" in block) return [`## ${markdown(block.title)}`];
  if ("heading" in block) return [`### ${block.heading}`];
  if ("paragraph" in block) return [markdown(block.paragraph)];
  if ("mermaid" in block) {
    return block.mermaid.length > 4 * limit ? ["Too large to draw here."] : ["```mermaid", ...block.mermaid, "```"];
  }
  const left = ("code" in block ? block.code : block.rows).length - limit;
  const more = left > 0 ? ["", `And ${left} more, which \`${commandLine("report")}\` shows in a terminal.`] : [];
  if ("code" in block) {
    const lines = block.code.slice(0, limit).map((line) => clipped(printable(line)).replace(/`{3,}/g, "'''"));
    return ["```text", ...lines, "```", ...more];
  }
  const rows = [block.header, block.header.map(() => "---"), ...block.rows.slice(0, limit)];
  return [...rows.map((cells) => `| ${cells.map(markdown).join(" | ")} |`), ...more];
}

/** Shortens the longest tables until it fits. */
export function toMarkdown(blocks: Block[]): string {
  let text = "";
  for (const limit of ROW_LIMITS) {
    text = blocks.map((block) => markdownBlock(block, limit).join("\n")).join("\n\n");
    if (text.length <= MAX_MARKDOWN_LENGTH) break;
  }
  return text;
}

const plain = (text: Text): string => inline(text, (quoted) => quoted);

function terminalBlock(block: Block): string[] {
  if ("title" in block) return [plain(block.title)];
  if ("heading" in block) return [block.heading.toUpperCase()];
  if ("paragraph" in block) return [plain(block.paragraph)];
  if ("code" in block) return block.code.map(printable).map(indent);
  if ("mermaid" in block) return [];
  return alignColumns([block.header, ...block.rows].map((cells) => cells.map(plain))).map(indent);
}

export function toTerminal(blocks: Block[]): string {
  return blocks
    .map((block) => terminalBlock(block).join("\n"))
    .filter(Boolean)
    .join("\n\n");
}
