import { Scalar, stringify, type Tags } from "yaml";

/** Quotes `=` and `<<`. The library leaves them bare, though YAML 1.1 gives each a type of its own. */
const quoteMarks = (_key: unknown, value: unknown): unknown =>
  value === "=" || value === "<<" ? Object.assign(new Scalar(value), { type: Scalar.QUOTE_DOUBLE }) : value;

const withoutMerge = (tags: Tags): Tags => tags.filter((one) => typeof one === "string" || !one.tag.endsWith(":merge"));

/** YAML as cloud-init and k3s read it: version 1.1, in which a bare `no` is not text. */
export const toYaml = (value: unknown): string =>
  stringify(value, quoteMarks, { version: "1.1", lineWidth: 0, merge: false, customTags: withoutMerge });
