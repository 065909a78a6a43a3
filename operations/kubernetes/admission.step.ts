import { setTimeout as sleep } from "node:timers/promises";
import type { StepLogic } from "../base/step";

/** Each API server compiles its admission policies once a second, and reports it nowhere. */
const RELOAD_MS = 1000;

/** Waits until changed policies are in force, so that the old ones refuse nothing that the same run goes on to apply. */
export const admissionSettled: StepLogic<{ revision: string }> = {
  apply: () => sleep(2 * RELOAD_MS, {}),
};
