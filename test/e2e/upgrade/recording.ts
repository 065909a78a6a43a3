/** A stack as an earlier release left it: its stack file, its state, and what Hetzner's API listed. */
import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";

export const RECORDINGS = path.join(__dirname, "recordings");
export const STACK_FILE = "Pulumi.recorded.yaml";
const DATA = "recording.json.br";

type Values = Record<string, unknown>;

export interface Resource extends Values {
  urn: string;
  type: string;
  inputs?: Values;
  outputs?: Values;
}

export interface Recording {
  /** As `pulumi stack export --show-secrets` prints it. The secrets are those of a sandbox that is long gone. */
  state: { version: number; deployment: Values & { resources: Resource[] } };
  /** By collection, in the API's own form, which outlasts changes to the simulator. */
  hetzner: Record<string, { id: number; name: string; labels: Record<string, string> }[]>;
}

export function save(dir: string, recording: Recording): void {
  const params = { [constants.BROTLI_PARAM_LGWIN]: 24 };
  writeFileSync(path.join(dir, DATA), brotliCompressSync(JSON.stringify(recording), { params }));
}

export const textOf = (dir: string): string => brotliDecompressSync(readFileSync(path.join(dir, DATA))).toString();

export const isFromManifest = ({ urn }: Resource): boolean => urn.includes("kubernetes:yaml:ConfigFile$");

/** Of someone else's object, only what says which one it is. */
function identity({ apiVersion, kind, metadata }: Values = {}): Values {
  const { name, namespace } = (metadata ?? {}) as Values;
  return { apiVersion, kind, metadata: { name, namespace } };
}

/** Leaves out upstream's manifests, and the paths of the machine that recorded it. */
export function trimmed(resource: Resource): Resource {
  const kept = { ...resource, sourcePosition: undefined, stackTrace: undefined };
  if (resource.type === "kubernetes:yaml:ConfigFile") return { ...kept, inputs: undefined, outputs: undefined };
  if (!isFromManifest(resource)) return kept;
  const inputs = identity(resource.inputs);
  return { ...kept, inputs, outputs: { ...inputs, __inputs: inputs }, propertyDependencies: undefined };
}
