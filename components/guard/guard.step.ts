import { ConfigError } from "../../config/problems";
import { findViolations, type Invariants } from "../../plan/invariants";
import type { StepLogic } from "../steps/logic";

export const guard: StepLogic<{ invariants: Invariants }> = {
  refuse(olds, news) {
    const problems = olds ? findViolations(olds.invariants, news.invariants) : [];
    return problems.length > 0 ? new ConfigError(problems).message : undefined;
  },
  apply: () => Promise.resolve({}),
};
