/** A preview's verdict, and its sections in the order in which a reviewer needs them. */
import { capacitySection } from "./capacity";
import { quote, type Block } from "./markup";
import { nodeChanges } from "./nodes";
import { picture } from "./picture";
import type { EngineStep, Preview } from "./preview";
import { redact } from "./redact";
import { risks, type Acknowledged } from "./risks";
import * as sections from "./sections";

export const EXIT = { fine: 0, failed: 1, unacknowledged: 2, changed: 3 };
export const ACKNOWLEDGEMENTS = ".github/acknowledged.txt";

export interface ReportOptions {
  acknowledged: Acknowledged;
  /** Where the reader is to add acknowledgements. @default ACKNOWLEDGEMENTS */
  file?: string;
  expectNoChanges?: boolean;
  /** The environment, whose secret values are taken out of error text. */
  env: NodeJS.ProcessEnv;
}

export interface Report {
  verdict: keyof typeof EXIT;
  blocks: Block[];
}

function tally(changes: EngineStep[]): string {
  return (["create", "update", "replace", "delete"] as const)
    .map((action) => ({ action, count: changes.filter((step) => step.action === action).length }))
    .filter(({ count }) => count > 0)
    .map(({ action, count }) => `${count} to ${action}`)
    .join(", ");
}

export function compose(preview: Preview, options: ReportOptions): Report {
  const { acknowledged, file = ACKNOWLEDGEMENTS, expectNoChanges, env } = options;
  const { stack, steps, outputs, errors, violations } = preview;
  const title = (text: string): Block => ({ title: [stack ? quote(stack) : "Stack", `: ${text}`] });
  const policies = sections.policySection(violations);

  // A failed preview lists only what came before the failure, which would be mistaken for the whole change.
  if (errors.length > 0 || violations.some(({ mandatory }) => mandatory)) {
    const lines = [...new Set(errors)].flatMap((error) => redact(error, env).trimEnd().split("\n"));
    const why = lines.length > 0 ? [{ code: lines }] : [];
    return { verdict: "failed", blocks: [title("the preview failed"), ...why, ...policies] };
  }

  const changes = steps.filter(({ action }) => action !== "same");
  const destructive = risks(preview);
  const open = destructive.filter((risk) => !acknowledged(risk)).length;
  const warning = open > 0 ? `; ${open} destructive and not acknowledged` : "";
  const nodes = nodeChanges(preview);
  const isUnexpected = expectNoChanges && changes.length > 0;
  return {
    verdict: isUnexpected ? "changed" : open > 0 ? "unacknowledged" : "fine",
    blocks: [
      title((tally(changes) || "no changes") + warning),
      ...sections.riskSection(destructive, acknowledged, file),
      ...policies,
      ...sections.accessSection(outputs),
      ...sections.costSection(outputs),
      ...capacitySection(outputs),
      ...sections.nodeSection(nodes),
      ...(nodes.length > 0 ? [{ mermaid: picture(nodes) }] : []),
      ...sections.autoscaledSection(outputs),
      ...sections.workloadSection(steps),
      ...sections.releaseSection(outputs),
      ...sections.resourceSection(changes, outputs),
    ],
  };
}
