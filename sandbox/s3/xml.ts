const entities = { "&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "apos" };

const escape = (text: string) => text.replace(/[&<>"']/g, (char) => `&${entities[char as keyof typeof entities]};`);

type Content = string | number | boolean | undefined | Content[] | { [name: string]: Content };

/** An element; a list repeats it, and `undefined` leaves it out. */
export function xml(name: string, content: Content): string {
  if (content === undefined) return "";
  if (Array.isArray(content)) return content.map((item) => xml(name, item)).join("");
  const inner =
    typeof content === "object"
      ? Object.entries(content)
          .map(([child, value]) => xml(child, value))
          .join("")
      : escape(String(content));
  return `<${name}>${inner}</${name}>`;
}

/** The keys that a request to delete several objects names. */
export function keysIn(document: string): string[] {
  const unescape = (whole: string, name: string) =>
    Object.entries(entities).find(([, known]) => known === name)?.[0] ?? whole;
  return [...document.matchAll(/<Key>([^<]*)<\/Key>/g)].map(([, key = ""]) => key.replace(/&(\w+);/g, unescape));
}
