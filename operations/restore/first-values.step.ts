import type { StepLogic } from "../base/step";

/** Keeps its first input for good, so that a secret that has been generated again can be told from one that has not. */
export const firstValues: StepLogic<{ digests: Record<string, string> }, { first: Record<string, string> }> = {
  changed: () => false,
  apply: ({ digests }) => Promise.resolve({ first: digests }),
};
