/** Cost and release, from the stack's outputs before and after. */
import { z } from "zod";
import { isRecord } from "../../config/values";
import { at } from "./preview";

const cost = z.object({
  currency: z.string().regex(/^[A-Z]{3}$/),
  total: z.number(),
  least: z.number().optional(),
  items: z.array(z.object({ item: z.string(), quantity: z.number(), total: z.number() })),
  unpriced: z.array(z.string()).default([]),
});
export type Cost = z.output<typeof cost>;

export const costIn = (outputs: unknown): Cost | undefined => cost.safeParse(at(outputs, "monthlyCost")).data;

export interface CostChange {
  item: string;
  before: number;
  after: number;
  difference: number;
}

export function costChanges(before: Cost | undefined, after: Cost): CostChange[] {
  const names = new Set([...(before?.items ?? []), ...after.items].map(({ item }) => item));
  const find = (side: Cost | undefined, name: string) =>
    side?.items.find(({ item }) => item === name) ?? { quantity: 0, total: 0 };
  return [...names]
    .map((item) => {
      const [old, next] = [find(before, item), find(after, item)];
      return { item, before: old.quantity, after: next.quantity, difference: next.total - old.total };
    })
    .filter((change) => change.before !== change.after || change.difference !== 0);
}

function flatten(value: unknown, path: string[] = []): [string, string][] {
  if (isRecord(value)) return Object.entries(value).flatMap(([key, inner]) => flatten(inner, [...path, key]));
  return typeof value === "string" ? [[path.join("."), value]] : [];
}

export interface ReleaseChange {
  key: string;
  before?: string;
  after?: string;
}

export function releaseChanges(before: unknown, after: unknown): ReleaseChange[] {
  const [old, next] = [new Map(flatten(at(before, "release"))), new Map(flatten(at(after, "release")))];
  return [...new Set([...old.keys(), ...next.keys()])]
    .sort()
    .map((key) => ({ key, before: old.get(key), after: next.get(key) }))
    .filter((change) => change.before !== change.after);
}
