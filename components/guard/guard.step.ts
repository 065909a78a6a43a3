import { ConfigError } from "../../config/problems";
import { findViolations, type Invariants } from "../../plan/invariants";
import { UNKNOWN, type StepLogic } from "../steps/logic";

export const guard: StepLogic<{ invariants: Invariants }> = {
  refuse(olds, news) {
    const problems = olds ? findViolations(olds.invariants, news.invariants) : [];
    return problems.length > 0 ? new ConfigError(problems).message : undefined;
  },
  apply: () => Promise.resolve({}),
};

/** Does nothing itself. Coming last, it sees in a preview what is to be created although Hetzner has it already. */
export const seal: StepLogic<{ existing: Record<string, string> }> = {
  incidental: ["existing"],
  refuse(_olds, { existing }) {
    const strays = Object.keys(existing).filter((key) => existing[key] === UNKNOWN);
    if (strays.length === 0) return undefined;
    return (
      `Hetzner already has what this run would create: ${strays.join(", ")}. After an interrupted \`up\`, run ` +
      "`npm run repair`. If another stack owns them, give this one another clawfleet:name. To replace a node, use " +
      "clawfleet:nodes and not --replace."
    );
  },
  apply: () => Promise.resolve({}),
};
