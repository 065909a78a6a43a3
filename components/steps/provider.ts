/** Deployed stacks load their steps' code from this path, so the file must stay where it is. */
export { provider, STEPS, type StepKind } from "../../operations/provider";
