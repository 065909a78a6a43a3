import { ConfigError } from "../../config/values/problems";
import { BUILT_IN, type Facts } from "../../plan/checks/facts";
import { findViolations, type Invariants } from "../../plan/checks/invariants";
import type { StepLogic } from "../base/step";

export interface GuardInputs {
  invariants: Invariants;
  /** What this run has found. It is not saved. If it is left out, the last run's `invariants` stand in for it. */
  live?: Facts;
  /** What earlier runs have found, for a run that cannot reach the cluster. */
  memory?: Pick<Facts, "planeK3s" | "builtInUnused">;
}

/** A preview of a stack whose state is lost has no keys to read the cluster with, and passes a placeholder. */
const isKnown = (live: unknown): live is Facts => typeof live === "object";

/** Works out the `memory` to save. No field may be undefined, which the engine's protocol cannot carry. */
function recall(olds: GuardInputs | undefined, live: Facts): GuardInputs["memory"] {
  if (live.unseen) return { ...(olds && { planeK3s: olds.invariants.k3s }), ...olds?.memory };
  const isNew = live.claims?.objectStore === undefined || olds?.memory?.builtInUnused === true;
  return { ...(live.planeK3s && { planeK3s: live.planeK3s }), builtInUnused: isNew && live.store !== BUILT_IN };
}

export function judgeEdits(olds: GuardInputs | undefined, { invariants, live }: GuardInputs): string | undefined {
  const facts = isKnown(live) ? { ...live, ...recall(olds, live) } : undefined;
  const problems = olds ? findViolations(olds.invariants, invariants, facts) : [];
  return problems.length > 0 ? new ConfigError(problems).message : undefined;
}

export const guard: StepLogic<GuardInputs> = {
  incidental: ["memory"],
  refuse: judgeEdits,
  keep: (olds, { live, ...news }) => ({ ...news, ...(isKnown(live) && { memory: recall(olds, live) }) }),
  apply: () => Promise.resolve({}),
};
