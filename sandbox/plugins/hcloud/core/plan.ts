/** Compares inputs with recorded state, and works out the state that they lead to. */
import { containsUnknown, UNKNOWN, type Props } from "../../protocol/serve";
import { isAbsent, isProps, mapFields, type Field, type Fields } from "./fields";

const asList = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const asProps = (value: unknown): Props => (isProps(value) ? value : {});
const stored = (field: Field, value: unknown) =>
  field.stored && typeof value === "string" && value !== UNKNOWN ? field.stored(value) : value;

function sameItem(field: Field, old: unknown, wanted: unknown): boolean {
  const { type } = field;
  if (wanted === UNKNOWN) return false;
  if (typeof type === "object") return changedKeys(type, asProps(old), asProps(wanted)).length === 0;
  if (type === "map") {
    const [before, after] = [asProps(old), asProps(wanted)];
    return Object.keys({ ...before, ...after }).every((key) => before[key] === after[key]);
  }
  // Terraform does not tell a missing value from an empty one.
  return (!old && !wanted) || old === stored(field, wanted);
}

export function same(field: Field, old: unknown, wanted: unknown): boolean {
  if (containsUnknown(wanted)) return false;
  if (isAbsent(wanted) && field.computed) return true;
  if (!field.many) return sameItem(field, old, wanted ?? field.implied);
  const [before, after] = [asList(old), asList(wanted)];
  if (field.many === "list") {
    return before.length === after.length && after.every((item, index) => sameItem(field, before[index], item));
  }
  return (
    after.every((item) => before.some((other) => sameItem(field, other, item))) &&
    before.every((other) => after.some((item) => sameItem(field, other, item)))
  );
}

export function changedKeys(fields: Fields, state: Props, inputs: Props): string[] {
  return Object.entries(fields)
    .filter(([key, field]) => !same(field, state[key], inputs[key]))
    .map(([key]) => key);
}

/** The inputs, with what they leave to the API taken from `state`, or else set to `open`. */
export function merge(fields: Fields, state: Props | undefined, inputs: Props, open?: typeof UNKNOWN): Props {
  return mapFields(fields, (field, key) => {
    const [old, wanted] = [state?.[key], inputs[key] ?? field.implied];
    if (isAbsent(wanted)) {
      if (!field.computed) return undefined;
      if (field.computed === "always" && open) return open;
      return state || field.computed === "silently" ? (old ?? undefined) : open;
    }
    const { type } = field;
    if (typeof type !== "object" || wanted === UNKNOWN) {
      return field.many && containsUnknown(wanted) ? UNKNOWN : wanted;
    }
    const nested = (before: unknown, item: unknown) =>
      isProps(item) ? merge(type, isProps(before) ? before : undefined, item, open) : item;
    if (!field.many) return nested(old, wanted);
    const unchanged = (item: unknown) => asList(old).find((other) => sameItem(field, other, item));
    return asList(wanted).map((item) => nested(unchanged(item), item));
  });
}

const ZERO = { string: "", number: 0, boolean: false };

/** Values as the state holds them. With `padded`, what is missing is null at the top and empty inside a block. */
export function toState(fields: Fields, values: Props, padded: boolean, top = true): Props {
  return mapFields(fields, (field, key) => {
    const { type } = field;
    const value = values[key];
    if (isAbsent(value)) {
      if (!padded) return undefined;
      if (!top && field.many) return [];
      return top || typeof type === "object" || type === "map" ? null : ZERO[type];
    }
    const one = (item: unknown) =>
      typeof type === "object" && isProps(item) ? toState(type, item, padded, false) : stored(field, item);
    return Array.isArray(value) ? value.map(one) : one(value);
  });
}
