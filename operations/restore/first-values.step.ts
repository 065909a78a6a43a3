import type { StepLogic } from "../base/step";

/** Remembers the digests that the secrets had at first, so that a rotated secret can be told from one that is not. */
export const firstValues: StepLogic<{ digests: Record<string, string> }, { first: Record<string, string> }> = {
  changed: () => false,
  apply: ({ digests }) => Promise.resolve({ first: digests }),
};
