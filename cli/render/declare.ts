/** Runs the real program against a recording monitor in place of the engine. */
import { createHash } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";
import type { RegisterResourceRequest } from "@pulumi/pulumi/proto/resource_pb";
import type { MockMonitor } from "@pulumi/pulumi/runtime/mocks";
import { parseAllDocuments } from "yaml";
import { loadPlan, type LoadedPlan, type Lookups } from "../../components/program/load-plan";
import { isRecord } from "../../config/values";
import program from "../../index";
import { cachedManifest } from "../../operations/longhorn/manifest";
import { emptyProject } from "../../plan/fleet/project";
import { suitableCluster } from "../../plan/own-cluster";

export const MASK = "[secret]";

/** Stands in for Longhorn's manifest where there is no copy of it. */
export const NO_MANIFEST = require.resolve("./empty.yaml");

/** An empty Hetzner project or a cluster that fits, and Longhorn's manifest if it is at hand. */
export const OFFLINE: Lookups = {
  lookUpProject: () => Promise.resolve(emptyProject()),
  lookUpOwnCluster: (config) => Promise.resolve(suitableCluster(config)),
  fetchManifest(version, checksum) {
    const file = cachedManifest(version, checksum);
    if (!file) console.error("Longhorn's own objects are left out: set LONGHORN_MANIFEST to a copy of its manifest.");
    return Promise.resolve(file ?? NO_MANIFEST);
  },
};

export interface Declared {
  type: string;
  name: string;
  inputs: Record<string, unknown>;
  /** Other resources appear as `type::name`. */
  options: {
    parent?: string;
    provider?: string;
    /** Both explicit and through inputs. */
    dependsOn?: string[];
    deletedWith?: string;
    protect?: true;
    deleteBeforeReplace?: true;
    ignoreChanges?: string[];
    replaceOnChanges?: string[];
    additionalSecretOutputs?: string[];
  };
}

export interface StackInput {
  project: string;
  stack: string;
  /** By keys with their namespace. An encrypted value gets a stand-in. */
  config: Record<string, unknown>;
}

/** Outputs that the program reads and only a provider could know. */
const COMPUTED: Record<string, string[]> = {
  RandomPassword: ["result", "bcryptHash"],
  PrivateKey: ["privateKeyPem", "publicKeyOpenssh"],
  CertRequest: ["certRequestPem"],
  SelfSignedCert: ["certPem"],
  LocallySignedCert: ["certPem"],
  Server: ["ipv4Address"],
  LoadBalancer: ["ipv4", "ipv6"],
  RandomId: ["hex"],
  Member: ["privateIp"],
  OperatorCertificate: ["cert", "key", "group", "expires"],
};

const SECRET_OUTPUTS = ["result", "bcryptHash", "privateKeyPem", "key"];

const mocks: pulumi.runtime.Mocks = {
  newResource({ type, name, inputs }) {
    const state = { ...(inputs as Record<string, unknown>) };
    const kind = type.split(":").at(-1) ?? "";
    const generation = isRecord(state.keepers) ? ` ${String(state.keepers.generation)}` : "";
    for (const key of COMPUTED[kind] ?? []) {
      const placeholder = `<${name}.${key}${generation}>`;
      state[key] = SECRET_OUTPUTS.includes(key) ? pulumi.secret(placeholder) : placeholder;
    }
    if (kind === "RuntimeImage") state.image = state.released;
    if (kind === "StorageReady") state.reached = state.replicas;
    if (kind === "FirstValues") state.first = state.digests;
    if (kind === "Origin") Object.assign(state, { folder: `<${name}.folder>`, secrets: pulumi.secret({}) });
    if (kind === "RestoredVolumes" && state.restore) state.report = { dump: `<${name}.dump>` };
    if (kind === "LoadedDatabase") state.loaded = state.load ? `<${name}.loaded>` : "";
    // Hetzner's resources refer to each other by number.
    return { id: String(createHash("sha256").update(`${type}::${name}`).digest().readUIntBE(0, 3)), state };
  },
  call({ token, inputs }) {
    if (token !== "kubernetes:yaml:decode") throw new Error(`render cannot answer ${token}`);
    const documents = parseAllDocuments((inputs as { text: string }).text, { version: "1.1" });
    return { result: documents.map((document) => document.toJS() as unknown).filter(Boolean) };
  },
};

/** Keeps a secret map's keys, which are no secret. */
function mask(value: unknown, secret = false): unknown {
  if (pulumi.runtime.isRpcSecret(value)) return mask(pulumi.runtime.unwrapRpcSecret(value), true);
  if (Array.isArray(value)) return value.map((item: unknown) => mask(item, secret));
  if (!isRecord(value)) return secret ? MASK : value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, mask(inner, secret)]));
}

const ROOT = pulumi.runtime.rootPulumiStackTypeName;

/** Empty for the stack itself. */
function short(urn: string): string {
  const [, , types = "", name] = urn.split("::");
  return urn && types !== ROOT ? `${types.split("$").at(-1) ?? ""}::${name ?? ""}` : "";
}

function record(request: RegisterResourceRequest): Declared {
  const options = {
    parent: short(request.getParent()),
    provider: short(request.getProvider()),
    dependsOn: request.getDependenciesList().map(short).sort(),
    deletedWith: short(request.getDeletedwith()),
    protect: request.getProtect(),
    deleteBeforeReplace: request.getDeletebeforereplace(),
    ignoreChanges: request.getIgnorechangesList(),
    replaceOnChanges: request.getReplaceonchangesList(),
    additionalSecretOutputs: request.getAdditionalsecretoutputsList(),
  };
  const isSet = (value: unknown): boolean => (Array.isArray(value) ? value.length > 0 : Boolean(value));
  return {
    type: request.getType(),
    name: request.getName(),
    inputs: mask(request.getObject()?.toJavaScript() ?? {}) as Declared["inputs"],
    options: Object.fromEntries(Object.entries(options).filter(([, value]) => isSet(value))),
  };
}

/** Mocks see neither options nor which part of an input is secret, so this listens one level below them. */
function listen(monitor: MockMonitor): Declared[] {
  const declared: Declared[] = [];
  const register = monitor.registerResource.bind(monitor);
  monitor.registerResource = (request: RegisterResourceRequest, done) => {
    if (request.getType() !== ROOT) declared.push(record(request));
    return register(request, done);
  };
  return declared;
}

/** Takes each of the program's warnings. */
export type Warn = (text: string) => void;

/** A stack's plan, and every resource that the program declares for it, sorted by type and name, with secrets masked. */
export async function declare({ config, ...names }: StackInput, lookups: Lookups, warn: Warn) {
  let loaded!: LoadedPlan;
  const declareAll = async () => {
    loaded = await loadPlan({ ...lookups, config });
    await program({ stack: loaded });
  };
  const declared = await recordResources(names, declareAll, warn);
  return { loaded, declared };
}

/** The resources of any program. */
export async function recordResources(
  { project, stack }: Omit<StackInput, "config">,
  declareAll: () => unknown,
  warn: Warn,
): Promise<Declared[]> {
  await pulumi.runtime.setMocks(mocks, project, stack);
  const declared = listen(pulumi.runtime.getMonitor() as unknown as MockMonitor);
  // The root resource, which the engine's language host would make. Pulumi would log a failure inside it as its own.
  await pulumi.runtime.runInPulumiStack(() => Promise.resolve({}));
  // The SDK records a stack trace for each of its promises, which is half of the work and is never shown here.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  // With no engine to take them, the SDK gives the program's warnings to the console.
  const consoleWarn = console.warn;
  console.warn = (text: unknown) => warn(String(text).replace(/^warning: \[runtime\] /, ""));
  try {
    await declareAll();
    await pulumi.runtime.disconnect();
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
    console.warn = consoleWarn;
  }
  const key = ({ type, name }: Declared): string => `${type} ${name}`;
  return declared.sort((a, b) => (key(a) < key(b) ? -1 : 1));
}
