import { z } from "zod";

export const costOutput = z.object({
  currency: z.string(),
  total: z.number(),
  least: z.number().optional(),
  unpriced: z.array(z.string()).optional(),
});

export function describeCost({ currency, total, least, unpriced }: z.output<typeof costOutput>): string {
  const without = unpriced ? `, without ${unpriced.join(", ")}, for which Hetzner lists no price` : "";
  const from = least !== undefined && least < total ? `${least.toFixed(2)} to ` : "";
  return `${from}${total.toFixed(2)} ${currency} a month at Hetzner, net of VAT${without}`;
}
