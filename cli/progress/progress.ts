/** Turns the engine's events into a few lines for people, and into a log that has every step and message. */
import { countOf } from "../../plan/capacity/output";
import { redact } from "../report/redact";
import { clock } from "../shared/working";
import { parseEvent, type Diagnostic, type EngineEvent, type StepEvent } from "./events";
import { goalOf, phaseOf, resourceOf } from "./phases";

/** After this long without a line, one says what the run waits for. The same one is repeated less often. */
const SILENCE_MS = 15_000;
const REPEAT_MS = 60_000;
/** A younger step is one of many that pass, and not what the run waits for. */
const SLOW_MS = 10_000;
/**
 * The Kubernetes provider gives the status of every starting Deployment as a warning, such as
 * MinimumReplicasUnavailable. Such a status is news only if its step is still waiting after this long.
 */
const PATIENCE_MS = 60_000;

const DONE: Record<string, string> = { create: "created", update: "updated", replace: "replaced", delete: "deleted" };

interface Running {
  goal: string;
  since: number;
  /** The last status that was a warning. */
  trouble?: string;
}

export interface Sinks {
  say: (line: string) => void;
  log: (line: string) => void;
}

function nameOf(urn = ""): string {
  const { kind, name } = resourceOf(urn);
  return urn && kind !== "Stack" ? `${kind} ${name}: ` : "";
}

export class Progress {
  /** Whether this run was the first to reach the final check. */
  isFirst = false;
  private readonly began: number;
  private readonly running = new Map<string, Running>();
  /** A warning comes twice if the run begins with a preview. */
  private readonly told = new Set<string>();
  private last = { at: 0, text: "" };
  private warnings = 0;
  private finished = 0;
  private changes: Record<string, number> = {};

  /** @param env holds secrets, which no line may show */
  constructor(
    private readonly sinks: Sinks,
    private readonly env: NodeJS.ProcessEnv,
    private readonly now = Date.now,
  ) {
    this.began = now();
    this.say("Planning");
  }

  /** Takes a line that Pulumi has printed. */
  read(line: string): void {
    const event = parseEvent(line);
    if (event) this.take(event);
    // It may hold a resource's inputs.
    else if (line.startsWith('{"sequence":')) this.warn("One of Pulumi's events could not be read.");
    else if (line.trim()) this.say(line.trimEnd());
  }

  /** To be called every second or so. */
  tick(): void {
    const all = [...this.running.values()];
    for (const { goal, since, trouble } of all) {
      if (trouble && this.now() - since >= PATIENCE_MS) this.sayOnce(`  ${goal} last reported: ${trouble}`);
    }
    const text = `  ${this.activity(all)}`;
    if (this.now() - this.last.at >= (text === this.last.text ? REPEAT_MS : SILENCE_MS)) this.say(text);
  }

  end(code: number): void {
    const counts = Object.entries(DONE).flatMap(([op, done]) => {
      const count = this.changes[op];
      return count ? `${count} ${done}` : [];
    });
    const warnings = this.warnings > 0 ? `, with ${countOf(this.warnings, "warning")} above` : "";
    if (code === 0) this.say(`Done: ${counts.join(", ") || "no changes"}${warnings}`);
    else this.say(`Failed: Pulumi ended with exit code ${code}`);
  }

  private activity([oldest, ...others]: Running[]): string {
    if (oldest && this.now() - oldest.since >= SLOW_MS) {
      return `waiting for ${oldest.goal}${others.length > 0 ? `, and ${others.length} more` : ""}`;
    }
    return this.finished > 0 ? `${countOf(this.finished, "step")} done` : "comparing the stack with its file";
  }

  private take(event: EngineEvent): void {
    const { resourcePreEvent, resOutputsEvent, resOpFailedEvent, diagnosticEvent, policyEvent } = event;
    if (resourcePreEvent) this.step(resourcePreEvent, "started");
    if (resOutputsEvent) this.step(resOutputsEvent, "done");
    if (resOpFailedEvent) this.step(resOpFailedEvent, "failed");
    if (diagnosticEvent) this.diagnose(diagnosticEvent);
    if (policyEvent) {
      const severity = policyEvent.enforcementLevel === "advisory" ? "warning" : "error";
      this.diagnose({ severity, message: `Policy ${policyEvent.policyName}: ${policyEvent.message}` });
    }
    if (event.stdoutEvent) this.write(this.sinks.log, event.stdoutEvent.message);
    if (event.summaryEvent) this.changes = event.summaryEvent.resourceChanges ?? {};
  }

  private step({ metadata, planning }: StepEvent, stage: "started" | "done" | "failed"): void {
    const { op, urn } = metadata;
    if (stage !== "started") this.running.delete(urn);
    // A component or a provider is registered at once, and does no work.
    const resource = resourceOf(urn);
    const isWork = (metadata.new ?? metadata.old)?.custom && !resource.types.at(-1)?.startsWith("pulumi:providers:");
    if (planning || op === "same" || !isWork) return;
    if (stage === "started") {
      this.sayOnce(phaseOf(resource));
      this.running.set(urn, { goal: goalOf(resource, op), since: this.now() });
    }
    if (stage === "done") this.finished++;
    if (resource.kind === "Seal" && op === "create") this.isFirst = true;
    this.write(this.sinks.log, `${nameOf(urn)}${op} ${stage}`);
  }

  private diagnose({ urn, message, severity, ephemeral }: Diagnostic): void {
    // The SDK's debug messages hold resources' outputs, with their secrets in the clear.
    if (!message || severity === "debug") return;
    const text = nameOf(urn) + message;
    if (ephemeral && severity !== "error") {
      const running = this.running.get(urn ?? "");
      if (running && severity === "warning") running.trouble = message;
      this.write(this.sinks.log, `status (${severity}) ${text}`);
    } else if (severity === "warning") this.warn(text);
    else if (severity === "error") this.sayOnce(`Error: ${text}`);
    else this.say(text);
  }

  private warn(text: string): void {
    if (this.sayOnce(`Warning: ${text}`)) this.warnings++;
  }

  private sayOnce(text: string): boolean {
    if (this.told.has(text)) return false;
    this.told.add(text);
    this.say(text);
    return true;
  }

  private say(text: string): void {
    this.last = { at: this.now(), text };
    for (const sink of [this.sinks.say, this.sinks.log]) this.write(sink, text);
  }

  private write(sink: (line: string) => void, text: string): void {
    const time = `${clock(this.now() - this.began).padStart(6)}  `;
    if (text) sink(time + redact(text, this.env).replace(/\r?\n|\r/g, `\n${" ".repeat(time.length)}`));
  }
}
