import type { LoadedPlan } from "./load-plan";
import type { StackParts } from "./outputs";

export interface DeployOptions {
  /** Declares resources of your own. The stack's final check, and with it `protect`, then covers them too. */
  extend?: (parts: StackParts) => unknown;
  /** @default what `loadPlan` reads from the stack's config */
  stack?: LoadedPlan;
}
