import { randomBytes } from "node:crypto";
import { UNKNOWN, type CheckResult, type Failure, type Props } from "../protocol/serve";
import { isAbsent, isProps, mapFields, snakeCase, type Field, type Fields } from "./core/fields";
import type { Resource } from "./core/resource";

/** Where a value is, as Pulumi and as Terraform spell it. */
interface Place {
  property: string;
  path: string;
}

const TOP: Place = { property: "", path: "" };

const within = ({ property, path }: Place, key: string): Place =>
  property
    ? { property: `${property}.${key}`, path: `${path}.${snakeCase(key)}` }
    : { property: key, path: snakeCase(key) };

/** Coerces inputs to their declared types and adds defaults, noting what is wrong. */
class Checker {
  readonly failures: Failure[] = [];

  fail({ property }: Place, reason: string | undefined): void {
    if (reason) this.failures.push({ property, reason });
  }

  block(fields: Fields, given: Props, at: Place): Props {
    for (const key of Object.keys(given)) {
      if (!Object.hasOwn(fields, key) && !key.startsWith("__")) this.fail(within(at, key), "Invalid or unknown key");
    }
    return mapFields(fields, (field, key) => this.field(field, given[key] ?? field.default, within(at, key)));
  }

  private field(field: Field, value: unknown, at: Place): unknown {
    if (value === undefined && field.required) {
      this.fail(at, `Missing required argument. The argument "${at.path}" is required, but no definition was found`);
    }
    if (value === undefined || value === UNKNOWN) return value;
    // Terraform holds even a single block in a list.
    if (!field.many)
      return this.one(field, value, typeof field.type === "object" ? { ...at, path: `${at.path}.0` } : at);
    if (!Array.isArray(value)) return this.mistyped(value, at, "a list");
    return value.map((item: unknown, index) =>
      this.one(field, item, { property: `${at.property}[${index}]`, path: `${at.path}.${index}` }),
    );
  }

  private one(field: Field, value: unknown, at: Place, key = ""): unknown {
    const { type } = field;
    if (value === UNKNOWN) return value;
    if (typeof type === "object" || type === "map") {
      if (!isProps(value)) return this.mistyped(value, at, "an object");
      if (type !== "map") return this.block(type, value, at);
      const entry: Field = { ...field, type: "string" };
      return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, this.one(entry, item, at, name)]));
    }
    if (typeof value !== "string" && typeof value !== "number" && typeof value !== "boolean") {
      return this.mistyped(value, at, `a ${type}`);
    }
    const spelled = String(value);
    this.fail(at, field.check?.(spelled, at.path, key));
    if (type === "string") return spelled;
    if (type === "boolean")
      return /^(true|false)$/.test(spelled) ? spelled === "true" : this.mistyped(value, at, "a boolean");
    if (/^-?\d+$/.test(spelled)) return Number(spelled);
    this.fail(at, `${at.path}: strconv.ParseInt: parsing "${spelled}": invalid syntax`);
    return value;
  }

  private mistyped(value: unknown, at: Place, expected: string): unknown {
    this.fail(at, `${at.path}: expected ${expected}`);
    return value;
  }
}

export const isAutoNamed = ({ __defaults }: Props) => Array.isArray(__defaults) && __defaults.includes("name");

export function check(resource: Resource, logicalName: string, olds: Props, news: Props): CheckResult {
  const given = { ...news };
  if (resource.fields.name && isAbsent(news.name)) {
    given.name = isAutoNamed(olds) ? olds.name : `${logicalName}-${randomBytes(4).toString("hex").slice(1)}`;
  }
  const checker = new Checker();
  const inputs = checker.block(resource.fields, given, TOP);
  checker.fail(TOP, resource.checkInputs?.(inputs));
  const __defaults = Object.keys(inputs).filter((key) => isAbsent(news[key]));
  return { inputs: { ...inputs, __defaults }, failures: checker.failures };
}
