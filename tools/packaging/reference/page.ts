/** docs/config-reference.md */
import { below, isTelling, type Key } from "./keys";

const HEAD = `<!-- Generated from config/ by \`npm run reference\`. Edit the keys' descriptions there. -->

# Config reference

Every key of the project's namespace. [Configuration](configuration.md) says how to set them, and what is refused.
\`<name>\` is a name of your choice, and \`[]\` an entry of a list. "Required" holds once the section around it is set.`;

/** Outside code spans, Markdown would take these for markup. */
const plain = (text: string): string => text.replace(/`[^`]*`|[<*_]/g, (found) => found.replace(/^[<*_]$/, "\\$&"));

function takes(key: Key): string {
  const { shape } = key;
  if (shape.kind === "section") return "a map";
  if (shape.kind === "either") return shape.options.map(takes).join(", or ");
  if (shape.kind !== "scalar") {
    const each = shape.item.shape.kind === "section" ? " of maps" : `; each ${takes(shape.item)}`;
    return `a ${shape.kind === "list" ? "list" : "map"}${each}`;
  }
  const what = shape.fix.replace(/^but (must be |.*? (is|must be) )?/, "").replace(/^must name/, "the name of");
  // The default stands beside it.
  return what.replace(/,? such as (\S+)$/, (found, example) => (example === key.default ? "" : found));
}

function defaultOf({ default: value, required }: Key): string {
  if (!isTelling(value)) return required ? "required" : "";
  return `\`${typeof value === "string" ? value : JSON.stringify(value)}\``;
}

function row([path, key]: [string, Key]): string {
  const cells = [`\`${path}\``, plain(key.description ?? ""), plain(takes(key)), defaultOf(key)];
  return `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
}

// Not padded, or one long cell would rewrite every line.
const table = (rows: [string, Key][]): string =>
  [
    "<!-- prettier-ignore -->",
    "| Key | Meaning | Takes | Default |",
    "| --- | --- | --- | --- |",
    ...rows.map(row),
  ].join("\n");

export function page(keys: Record<string, Key>): string {
  const all = Object.entries(keys);
  const single = all.filter(([name, key]) => below(name, key).length === 0);
  const sections = all
    .filter((entry) => !single.includes(entry))
    .flatMap(([name, key]) => [`## ${name}`, plain(key.description ?? ""), table(below(name, key))]);
  return `${[HEAD, table(single), ...sections].join("\n\n")}\n`;
}
