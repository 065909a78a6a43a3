/** What Pulumi makes of a value without quotes. It reads with gopkg.in/yaml.v3, and hands the program JSON. */
import { Misread } from "../values";

const INTEGER = /^([-+]?)(?:(0x[\da-f]+|0b[01]+|0o[0-7]+|[1-9]\d*|0)|0([0-7]+))$/i;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;
const TIME = /^(\d{4})-(\d\d?)-(\d\d?)(?:([Tt]| +)(\d\d?):(\d\d?):(\d\d?)(?:[.,](\d+))?(Z|[+-]\d\d:\d\d)?)?$/;

/** Numbers that JSON lacks, for which Pulumi rejects the file. */
export const NOT_FINITE = /^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/;

function numberOf(typed: string): number | undefined {
  if (!/^([-+\d]|\.\d)/.test(typed)) return undefined;
  const digits = typed.replaceAll("_", "");
  const [, sign, literal, octal] = INTEGER.exec(digits) ?? [];
  const whole = sign === undefined ? Infinity : Number(literal ?? `0o${octal ?? ""}`);
  if (whole < 2 ** 64) return sign === "-" ? 0 - whole : whole;
  return FLOAT.test(digits) && Number.isFinite(Number(digits)) ? Number(digits) + 0 : undefined;
}

/** Rewrites a YAML timestamp as Go prints it, which is how Pulumi hands it over. */
function timeOf(typed: string): string | undefined {
  const [, year, month, day, separator = " ", hour, minute, second, fraction = "", zone] = TIME.exec(typed) ?? [];
  // A timestamp has a zone if, and only if, a T separates its date from its time.
  if (!year || separator.startsWith(" ") !== (zone === undefined)) return undefined;
  const padded = (parts: (string | undefined)[]) => parts.map((part = "0") => part.padStart(2, "0"));
  const [date, clock] = [padded([year, month, day]).join("-"), padded([hour, minute, second]).join(":")];
  const parsed = new Date(`${date}T${clock}Z`);
  if (Number.isNaN(parsed.getTime()) || !parsed.toISOString().startsWith(`${date}T${clock}`)) return undefined;
  const offset = zone?.replace(":", "") ?? "Z";
  const rest = `.${fraction.slice(0, 9)}`.replace(/\.?0*$/, "");
  return `${date} ${clock}${rest} ${/^(Z|.0000)$/.test(offset) ? "+0000 UTC" : `${offset} ${offset}`}`;
}

export function plainValue(typed: string): string | number | boolean | null | Misread {
  if (/^(|~|null|Null|NULL)$/.test(typed)) return null;
  if (/^(true|True|TRUE|false|False|FALSE)$/.test(typed)) return /^t/i.test(typed);
  const read = timeOf(typed) ?? numberOf(typed) ?? typed;
  return String(read) === typed ? read : new Misread(typed, read);
}
