/** How many of a pool's nodes may be out of service at once. */
import { readInteger, Refusal, scalar } from "../values";
import { MAX_SERVERS } from "./fleet";

/** A number of nodes, or a share of the pool. */
export type MaxUnavailable = number | `${number}%`;

export const maxUnavailable = scalar(
  `but must be a number of nodes from 1 to ${MAX_SERVERS}, or a share of the pool such as 25%`,
  (text): MaxUnavailable | Refusal | undefined => {
    const percent = Number(/^(\d+(?:\.\d+)?)\s*%$/.exec(text)?.[1]);
    if (percent > 0 && percent <= 100) return `${percent}%`;
    if (/^0?\.\d*[1-9]\d*$/.test(text))
      return new Refusal(`which is less than one node; for a share of the pool, write ${+(+text * 100).toFixed(2)}%`);
    const count = readInteger(text) ?? 0;
    return count >= 1 && count <= MAX_SERVERS ? count : undefined;
  },
).optional();

/** The number of nodes that a limit comes to in a pool of this size. A share is rounded down, but never to none. */
export function unavailableOf(limit: MaxUnavailable | undefined, size: number): number {
  return typeof limit === "string" ? Math.max(1, Math.floor((parseFloat(limit) * size) / 100)) : (limit ?? 1);
}
