/** The engine's events, as `pulumi preview --json` streams them. */
import { parsePreview, type Preview } from "../../cli/report/preview";

export type Event = Record<string, unknown>;

export const change = (op: string, kind: string, name: string, old?: object, next?: object): Event => ({
  resourcePreEvent: { metadata: { op, urn: `urn:pulumi:dev::clawfleet::a:b:${kind}::${name}`, old, new: next } },
});

export const outputs = (values: object): Event => ({
  resOutputsEvent: {
    metadata: { op: "same", urn: "urn:pulumi:dev::clawfleet::pulumi:pulumi:Stack::dev", new: { outputs: values } },
  },
});

export const server = (slot: string) => ({
  inputs: { name: `dev-${slot}-abcde`, serverType: "cpx32", location: "hel1", labels: { "clawfleet/pool": "workers" } },
});

export const claim = (op: string, uid: string): Event =>
  change(op, "PersistentVolumeClaim", "data", {
    id: "app/data",
    inputs: { metadata: { namespace: "app", name: "data" } },
    outputs: { metadata: { uid } },
  });

export const stream = (events: Event[]): string =>
  [...events, { summaryEvent: {} }].map((event, sequence) => JSON.stringify({ sequence, ...event })).join("\n");

export function previewOf(events: Event[]): Preview {
  const preview = parsePreview(stream(events));
  if (!preview) throw new Error("these events are no preview");
  return preview;
}
