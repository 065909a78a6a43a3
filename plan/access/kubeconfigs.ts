/** What the component `Access` leaves in the stack's state for `clawfleet kubeconfig`. */
import { z } from "zod";

export const ACCESS_TYPE = "clawfleet:index:Access";

export const kubeconfigs = z.object({
  admin: z.string(),
  operators: z.record(z.string(), z.object({ role: z.string(), expires: z.string(), kubeconfig: z.string() })),
  oidc: z.string().optional(),
});
export type Kubeconfigs = z.output<typeof kubeconfigs>;
