import { z } from "zod";

export const costOutput = z.object({
  currency: z.string(),
  total: z.number(),
  unpriced: z.array(z.string()).optional(),
});

export function describeCost({ currency, total, unpriced }: z.output<typeof costOutput>): string {
  const without = unpriced ? `, without ${unpriced.join(", ")}, for which Hetzner lists no price` : "";
  return `${total.toFixed(2)} ${currency} a month at Hetzner, net of VAT${without}`;
}
