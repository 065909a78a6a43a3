import { z } from "zod";

export const costOutput = z.object({
  currency: z.string(),
  total: z.number(),
  least: z.number().optional(),
  unpriced: z.array(z.string()).optional(),
});

/** The total, or the range of a stack with autoscaled pools. */
export const amountOf = ({ total, least = total }: { total: number; least?: number }): string =>
  least < total ? `${least.toFixed(2)} to ${total.toFixed(2)}` : total.toFixed(2);

export function describeCost({ currency, unpriced, ...amounts }: z.output<typeof costOutput>): string {
  const without = unpriced ? `, without ${unpriced.join(", ")}, for which Hetzner lists no price` : "";
  return `${amountOf(amounts)} ${currency} a month at Hetzner, net of VAT${without}`;
}
