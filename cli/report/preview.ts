/** Reads what `pulumi preview --json` prints: one document, or a stream of the engine's events. */
import { z } from "zod";
import { isRecord } from "../../config/values";

export const SECRET = "[secret]";
const SIGNATURE_KEY = "4dabf18193072939515e22adb298388d";
const SECRET_SIGNATURE = "1b47061264138c4ac30d75fd1eb44270";

/** A secret as an exported state holds it when secrets are shown. */
export const secretOf = (text: string) => ({ [SIGNATURE_KEY]: SECRET_SIGNATURE, plaintext: JSON.stringify(text) });

/** Drops the value of anything that is marked as secret, whether or not it is encrypted. */
function blind(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(blind);
  if (!isRecord(value)) return value;
  if (value[SIGNATURE_KEY] === SECRET_SIGNATURE) return SECRET;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, blind(inner)]));
}

const state = z.object({
  id: z.string().optional(),
  inputs: z.unknown().transform(blind).optional(),
  outputs: z.unknown().transform(blind).optional(),
  retainOnDelete: z.boolean().optional(),
});
export type State = z.output<typeof state>;

const common = { op: z.string(), urn: z.string(), detailedDiff: z.record(z.string(), z.unknown()).nullish() };
const rawStep = z.object({ ...common, old: state.nullish(), new: state.nullish() });
type RawStep = z.output<typeof rawStep>;
const diagnostic = z.object({ urn: z.string().optional(), message: z.string(), severity: z.string() });
const violation = z.object({ policyName: z.string(), message: z.string(), enforcementLevel: z.string() });

const document = z.object({
  steps: z.array(z.object({ ...common, oldState: state.optional(), newState: state.optional() })).default([]),
  diagnostics: z.array(diagnostic).default([]),
  changeSummary: z.unknown().optional(),
});

const event = z.object({
  sequence: z.number(),
  resourcePreEvent: z.object({ metadata: rawStep }).optional(),
  resOutputsEvent: z.object({ metadata: rawStep }).optional(),
  diagnosticEvent: diagnostic.optional(),
  policyEvent: violation.optional(),
  summaryEvent: z.unknown().optional(),
});

export type Action = "same" | "create" | "update" | "replace" | "delete";

/** Reads and refreshes change nothing, and so are missing here. */
const ACTIONS = new Map<string, Action>([
  ["same", "same"],
  ["create", "create"],
  ["import", "create"],
  ["update", "update"],
  ["replace", "replace"],
  ["create-replacement", "replace"],
  ["delete-replaced", "replace"],
  ["import-replacement", "replace"],
  ["delete", "delete"],
]);

/** What Pulumi's engine would do to one resource. It has nothing to do with our own `Step` resources. */
export interface EngineStep {
  action: Action;
  urn: string;
  /** The last part of its type, such as Server or Deployment. */
  kind: string;
  name: string;
  old?: State;
  new?: State;
  /** The properties that change, if the provider names them. */
  paths?: string[];
}

export interface Preview {
  stack?: string;
  /** One for each resource. A single document leaves out those that stay the same. */
  steps: EngineStep[];
  /** The stack's outputs. Only a stream has the new ones. */
  outputs: { before?: unknown; after?: unknown };
  errors: string[];
  violations: { policy: string; message: string; mandatory: boolean }[];
}

/** The value at a path, if there is one. */
export function at(value: unknown, ...path: string[]): unknown {
  return path.reduce((inner, key) => (isRecord(inner) ? inner[key] : undefined), value);
}

export function textAt(value: unknown, ...path: string[]): string | undefined {
  const found = at(value, ...path);
  return typeof found === "string" ? found : undefined;
}

const isRoot = ({ urn }: { urn: string }): boolean => urn.split("::")[2] === "pulumi:pulumi:Stack";
const nameIn = (urn: string): string => urn.split("::").slice(3).join("::");

function toSteps(raw: RawStep[]): EngineStep[] {
  const steps = new Map<string, EngineStep>();
  for (const { op, urn, detailedDiff, ...states } of raw) {
    const action = ACTIONS.get(op);
    // A replacement comes as three steps, and the delete among them knows the least.
    const earlier = steps.get(urn);
    if (!action || (earlier?.action === "replace" && op !== "replace")) continue;
    const kind = urn.split("::")[2]?.split(":").at(-1) ?? "";
    const paths = detailedDiff ? Object.keys(detailedDiff) : undefined;
    const [old, next] = [states.old ?? undefined, states.new ?? undefined];
    steps.set(urn, { action, urn, kind, name: nameIn(urn), old, new: next, paths });
  }
  return [...steps.values()].sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
}

function assemble(raw: RawStep[], diagnostics: z.output<typeof diagnostic>[], finished: boolean): Preview {
  const errors = diagnostics
    .filter(({ severity }) => severity === "error")
    .map(({ urn, message }) => (urn && !isRoot({ urn }) ? `${nameIn(urn)}: ${message}` : message));
  return {
    stack: raw[0]?.urn.split("::")[0]?.replace("urn:pulumi:", ""),
    steps: toSteps(raw.filter((step) => !isRoot(step))),
    outputs: { before: raw.find(isRoot)?.old?.outputs },
    errors: errors.length > 0 || finished ? errors : ["The preview stopped before its end."],
    violations: [],
  };
}

function fromDocument({ steps, diagnostics, changeSummary }: z.output<typeof document>): Preview {
  const raw = steps.map(({ oldState, newState, ...step }) => ({ ...step, old: oldState, new: newState }));
  return assemble(raw, diagnostics, changeSummary !== undefined);
}

function fromEvents(events: z.output<typeof event>[]): Preview {
  const preview = assemble(
    events.flatMap(({ resourcePreEvent }) => resourcePreEvent?.metadata ?? []),
    events.flatMap(({ diagnosticEvent }) => diagnosticEvent ?? []),
    events.some(({ summaryEvent }) => summaryEvent),
  );
  const root = events.flatMap(({ resOutputsEvent }) => resOutputsEvent?.metadata ?? []).findLast(isRoot);
  const violations = events
    .flatMap(({ policyEvent }) => policyEvent ?? [])
    .map(({ policyName, message, enforcementLevel }) => ({
      policy: policyName,
      // The policy's description comes first, on a line of its own.
      message: message
        .replace(/<\{%.*?%\}>/g, "")
        .trim()
        .replace(/^.*\n/, ""),
      mandatory: enforcementLevel !== "advisory",
    }));
  return { ...preview, outputs: { ...preview.outputs, after: root?.new?.outputs }, violations };
}

function json(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Undefined if the text is no preview. */
export function parsePreview(text: string): Preview | undefined {
  const whole = json(text);
  if (at(whole, "steps") ?? at(whole, "diagnostics")) {
    const { data } = document.safeParse(whole);
    return data && fromDocument(data);
  }
  // Pulumi may print notices between the events. A damaged event is not skipped: it could be a delete.
  const lines = text.split("\n").filter((line) => line.startsWith("{"));
  const { data } = z.array(event).nonempty().safeParse(lines.map(json));
  return data && fromEvents(data);
}

export const failedPreview = (stack: string | undefined, error: string): Preview => ({
  stack,
  steps: [],
  outputs: {},
  errors: [error],
  violations: [],
});
