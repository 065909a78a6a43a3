/** Takes secrets out of what a container has printed. */
const MASK = "[secret]";
/** A shorter value is masked only as a whole word, or it would be found inside any text. */
const DISTINCT = 8;
/** The length from which one word of a longer secret, such as a URL in a config file, is taken for a secret too. */
const TELLING = 16;

/** What looks like a login, for secrets that are not among the known ones. */
const LOGINS = [
  /(?<=[\w.-]:)[^\s:@/]+(?=@(?!sha256:))/g,
  /(?<=\b(?:Bearer|Basic) )[\w.~+/=-]{8,}/g,
  /(?<=(?:password|passwd|secret|token|key)["']?(?:=|":) ?["']?)[^\s"'&]+/gi,
];

const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

function formsOf(secret: string): string[] {
  const words = secret.split(/[\s"',]+/).filter(({ length }) => length >= TELLING);
  const encodings = [
    encodeURIComponent(secret),
    JSON.stringify(secret).slice(1, -1),
    Buffer.from(secret).toString("base64"),
  ];
  return [secret.trim(), ...words, ...encodings];
}

export function masker(secrets: string[]): (text: string) => string {
  const forms = [...new Set(secrets.flatMap(formsOf))].filter(Boolean).sort((a, b) => b.length - a.length);
  const hide = (text: string, form: string) =>
    text.replaceAll(form.length >= DISTINCT ? form : new RegExp(`(?<!\\w)${escaped(form)}(?!\\w)`, "g"), MASK);
  return (text) => LOGINS.reduce((rest, login) => rest.replace(login, MASK), forms.reduce(hide, text));
}
