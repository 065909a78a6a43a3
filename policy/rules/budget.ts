import type { StackValidationPolicy } from "@pulumi/policy";
import { z } from "zod";
import { outputOf } from "./resources";

const monthlyCost = z.object({ currency: z.string(), total: z.number(), least: z.number().optional() });

export const monthlyBudget: StackValidationPolicy = {
  name: "monthly-budget",
  description: "The stack costs no more than its budget, net of VAT and in the Hetzner project's currency.",
  configSchema: { properties: { limit: { type: "number", minimum: 0, default: 400 } } },
  validateStack(stack, report) {
    const { limit } = stack.getConfig<{ limit: number }>();
    const { data: cost } = monthlyCost.safeParse(outputOf(stack, "monthlyCost"));
    if (!cost) {
      report("The stack has no monthlyCost output to compare with the budget; export it from the program.");
    } else if (cost.total > limit) {
      const [upTo, fewer] = cost.least === undefined ? ["", "use fewer"] : ["up to ", "lower autoscale.max, use fewer"];
      report(
        `The stack costs ${upTo}${cost.total.toFixed(2)} ${cost.currency} a month, over its budget of ${limit}; ` +
          `${fewer} or smaller servers, or raise monthly-budget.limit in the policy config.`,
      );
    }
  },
};
