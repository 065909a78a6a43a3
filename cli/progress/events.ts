/** The part of `pulumi up --json` that progress is told from. It leaves out every input and output of a resource. */
import { stripVTControlCharacters } from "node:util";
import { z } from "zod";

/** Without Pulumi's colour directives, which `--color never` leaves in some events. */
const text = z.string().transform((raw) => stripVTControlCharacters(raw.replace(/<\{%.*?%\}>/g, "")).trim());

const state = z.object({ custom: z.boolean().optional() }).nullish();
const step = z.object({
  metadata: z.object({ op: z.string(), urn: z.string(), old: state, new: state }),
  planning: z.boolean().optional(),
});
export type StepEvent = z.output<typeof step>;

const diagnostic = z.object({
  urn: z.string().optional(),
  message: text,
  severity: z.string(),
  /** Set on the status of a step that is under way, which a later status replaces. */
  ephemeral: z.boolean().optional(),
});
export type Diagnostic = z.output<typeof diagnostic>;

const event = z.object({
  sequence: z.number(),
  resourcePreEvent: step.optional(),
  resOutputsEvent: step.optional(),
  resOpFailedEvent: step.optional(),
  diagnosticEvent: diagnostic.optional(),
  policyEvent: z.object({ policyName: z.string(), message: text, enforcementLevel: z.string() }).optional(),
  stdoutEvent: z.object({ message: text }).optional(),
  summaryEvent: z.object({ resourceChanges: z.record(z.string(), z.number()).nullish() }).optional(),
});
export type EngineEvent = z.output<typeof event>;

export function parseEvent(line: string): EngineEvent | undefined {
  try {
    return event.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}
