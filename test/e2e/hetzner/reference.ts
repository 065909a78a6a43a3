import { readFileSync } from "node:fs";
import type { Props } from "../../../sandbox/plugins/protocol/serve";
import { hasReference, referencePath } from "../reference";
import { LEFT_OUT_EDITS, LEFT_OUT_TYPES } from "./left-out";

export const readReference = (name: string): unknown =>
  JSON.parse(readFileSync(referencePath("hetzner", `${name}.json`), "utf8"));

export interface TracedRequest {
  method: string;
  path: string;
  body?: unknown;
  reply?: string;
}

export interface Sample {
  programInputs: Props;
  dependsOn?: string[];
  checkedInputs: Props;
  unknownInFirstPreview: string[];
  id: string;
  outputs: Props;
  outputsChangedByRefresh: Props;
  requests: Record<"create" | "read" | "delete", TracedRequest[]>;
}

export interface Edit {
  type: string;
  sample: string;
  edit: string;
  from?: Props;
  to: Props;
  verdict: "same" | "update" | "replace";
  replaceKeys?: string[];
  deleteBeforeReplace?: boolean;
  unknownInPreview?: string[];
  diffAfterApplyAndRefresh?: boolean;
  applyFails?: string;
}

/** What the official provider was recorded doing. */
export interface Traces {
  resources: Record<
    string,
    { samples: Record<string, Sample>; updates: { edit: string; requests: TracedRequest[] }[] }
  >;
  edits: Edit[];
  validation: {
    refused: { type: string; input: Props; stage: string; message: string }[];
    passesPreview: { type: string; input: Props }[];
  };
  lookups: { function: string }[];
}

/** The traced server was given an address that was made beforehand, as a `PrimaryIp`. Ours gets a new one. */
function withOwnAddress(server: Sample): Sample {
  const without = <T>(value: T, instead?: number) =>
    JSON.parse(JSON.stringify(value), (key, item: unknown) => (key === "ipv4" ? instead : item)) as T;
  return { ...without(server), outputs: without(server.outputs, 0) };
}

export const TRACES = "hetzner/provider-traces.json";
const NONE: Traces = { resources: {}, edits: [], validation: { refused: [], passesPreview: [] }, lookups: [] };

/** The tests that use them are not defined if the file is missing. */
export const recorded = hasReference(TRACES) ? (readReference("provider-traces") as Traces) : NONE;

const isKept = ({ type }: { type: string }) => !LEFT_OUT_TYPES.includes(type);
const isKeptEdit = ({ type, to }: Edit) => Object.keys(to).every((key) => !LEFT_OUT_EDITS.includes(`${type} ${key}`));

/** What is replayed. */
export const traces = {
  resources: recorded.resources,
  edits: recorded.edits.filter(isKept).filter(isKeptEdit),
  validation: {
    refused: recorded.validation.refused.filter(isKept),
    passesPreview: recorded.validation.passesPreview.filter(isKept),
  },
};

/** In an order in which each can be made. */
export const samples = new Map(
  Object.entries(recorded.resources)
    .filter(([type]) => isKept({ type }))
    .flatMap(([type, traced]) =>
      Object.entries(traced.samples).map(
        ([name, sample]) => [name, { ...(name === "srv" ? withOwnAddress(sample) : sample), type }] as const,
      ),
    ),
);
