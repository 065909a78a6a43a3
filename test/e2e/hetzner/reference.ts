import { readFileSync } from "node:fs";
import type { Props } from "../../../sandbox/plugins/protocol/serve";
import { referencePath } from "../reference";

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
  lookups: {
    function: string;
    token: string;
    args: Props;
    requests: TracedRequest[];
    result?: Props;
    error?: string;
  }[];
}

export const traces = readReference("provider-traces") as Traces;

/** In an order in which each can be made. */
export const samples = new Map(
  Object.entries(traces.resources).flatMap(([type, traced]) =>
    Object.entries(traced.samples).map(([name, sample]) => [name, { ...sample, type }] as const),
  ),
);
