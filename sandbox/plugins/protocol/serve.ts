import type * as grpc from "@grpc/grpc-js";
import { PluginInfo } from "@pulumi/pulumi/proto/plugin_pb";
import { ResourceProviderService } from "@pulumi/pulumi/proto/provider_grpc_pb";
import * as pb from "@pulumi/pulumi/proto/provider_pb";
import { Status } from "@pulumi/pulumi/proto/status_pb";
import { Any } from "google-protobuf/google/protobuf/any_pb";
import { Empty } from "google-protobuf/google/protobuf/empty_pb";
import { Struct } from "google-protobuf/google/protobuf/struct_pb";
import { RpcError, runPlugin, unary } from "./rpc";

export type Props = Record<string, unknown>;
type Awaitable<T> = T | Promise<T>;

/** Stands for a value, of any type, that a preview cannot know yet. */
export const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

/** The engine has one sentinel per type: string, bool, number, array, asset, archive and object. */
const SENTINELS = new Set<unknown>([
  UNKNOWN,
  "1c4a061d-8072-4f0a-a4cb-0ff528b18fe7",
  "3eeb2bf0-c639-47a8-9e75-3b44932eb421",
  "6a19a0b0-7e62-4c92-b797-7f8e31da9cc2",
  "030794c1-ac77-496b-92df-f27374a8bd58",
  "e48ece36-62e2-4504-bad9-02848725956a",
  "dd056dcd-154b-4c76-9bd3-c8f88648b5ff",
]);

export function containsUnknown(value: unknown): boolean {
  return typeof value === "object" && value !== null
    ? Object.values(value).some(containsUnknown)
    : SENTINELS.has(value);
}

/** Marks an output as secret. Inputs always arrive plain; the engine keeps outputs of the same name secret. */
export const secret = (value: unknown): Props => ({
  "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270",
  value,
});

/** The resource exists but is not finished: the engine records it and calls `update` on the next run. */
export class PartialError extends Error {
  constructor(
    message: string,
    readonly id: string,
    readonly outputs: Props,
    readonly inputs?: Props,
  ) {
    super(message);
  }
}

export interface Failure {
  property: string;
  reason: string;
}

export interface CheckResult {
  inputs: Props;
  failures?: Failure[];
}

export interface DiffResult {
  /** Top-level keys that differ. Keys in `replaces` need not be repeated. */
  changed: string[];
  replaces?: string[];
  deleteBeforeReplace?: boolean;
}

export interface Target {
  urn: string;
  /** Such as `hcloud:index/server:Server`. */
  type: string;
  name: string;
}

/** `olds` are the recorded outputs. The engine has already applied `ignoreChanges` to `news`. */
export interface Change extends Target {
  id: string;
  olds: Props;
  oldInputs: Props;
  news: Props;
}

export interface Provider {
  version: string;
  checkConfig?(news: Props): Awaitable<CheckResult>;
  configure?(config: Props): Awaitable<void>;
  /** Here `olds` are the previous inputs. */
  check(request: Target & { olds: Props; news: Props }): Awaitable<CheckResult>;
  diff(request: Change & { ignoreChanges: string[] }): Awaitable<DiffResult>;
  /** In a preview the id is ignored. */
  create(request: Target & { inputs: Props; preview: boolean }): Awaitable<{ id: string; outputs: Props }>;
  update(request: Change & { preview: boolean }): Awaitable<Props>;
  /** Undefined means that the resource is gone. In an import, `state` and `inputs` are empty. */
  read(
    request: Target & { id: string; state: Props; inputs: Props },
  ): Awaitable<{ id: string; outputs: Props; inputs?: Props } | undefined>;
  delete(request: Target & { id: string; state: Props }): Awaitable<void>;
}

const decode = (struct: Struct | undefined): Props =>
  JSON.parse(JSON.stringify(struct?.toJavaScript() ?? {}), (_key, value: unknown) =>
    SENTINELS.has(value) ? UNKNOWN : value,
  ) as Props;

// The round trip drops `undefined`, which protobuf cannot carry.
const encode = (props: Props): Struct =>
  Struct.fromJavaScript(JSON.parse(JSON.stringify(props)) as Parameters<typeof Struct.fromJavaScript>[0]);

function target(request: { getUrn(): string }): Target {
  const urn = request.getUrn();
  const [, , types = "", ...name] = urn.split("::");
  return { urn, type: types.slice(types.lastIndexOf("$") + 1), name: name.join("::") };
}

const change = (request: pb.DiffRequest | pb.UpdateRequest): Change => ({
  ...target(request),
  id: request.getId(),
  olds: decode(request.getOlds()),
  oldInputs: decode(request.getOldInputs()),
  news: decode(request.getNews()),
});

const checkResponse = ({ inputs, failures = [] }: CheckResult) =>
  new pb.CheckResponse()
    .setInputs(encode(inputs))
    .setFailuresList(failures.map((f) => new pb.CheckFailure().setProperty(f.property).setReason(f.reason)));

async function reportingPartial<T>(step: () => Awaitable<T>): Promise<T> {
  try {
    return await step();
  } catch (error) {
    if (!(error instanceof PartialError)) throw error;
    const failure = new pb.ErrorResourceInitFailed()
      .setId(error.id)
      .setProperties(encode(error.outputs))
      .setInputs(error.inputs && encode(error.inputs))
      .setReasonsList([error.message]);
    const detail = new Any();
    detail.pack(failure.serializeBinary(), "pulumirpc.ErrorResourceInitFailed");
    const status = new Status().setCode(2).setMessage(error.message).setDetailsList([detail]);
    const rpcError = new RpcError(error.message);
    rpcError.metadata.add("grpc-status-details-bin", Buffer.from(status.serializeBinary()));
    throw rpcError;
  }
}

export function providerMethods(provider: Provider): grpc.UntypedServiceImplementation {
  return {
    getPluginInfo: unary(() => new PluginInfo().setVersion(provider.version)),
    cancel: unary(() => new Empty()),
    checkConfig: unary(async (request: pb.CheckRequest) => {
      const news = decode(request.getNews());
      return checkResponse((await provider.checkConfig?.(news)) ?? { inputs: news });
    }),
    configure: unary(async (request: pb.ConfigureRequest) => {
      await provider.configure?.(decode(request.getArgs()));
      return new pb.ConfigureResponse().setAcceptsecrets(false).setSupportspreview(true);
    }),
    check: unary(async (request: pb.CheckRequest) =>
      checkResponse(
        await provider.check({ ...target(request), olds: decode(request.getOlds()), news: decode(request.getNews()) }),
      ),
    ),
    diff: unary(async (request: pb.DiffRequest) => {
      const result = await provider.diff({ ...change(request), ignoreChanges: request.getIgnorechangesList() });
      const replaces = result.replaces ?? [];
      const changed = [...new Set([...result.changed, ...replaces])];
      const { DIFF_SOME, DIFF_NONE } = pb.DiffResponse.DiffChanges;
      return new pb.DiffResponse()
        .setChanges(changed.length > 0 ? DIFF_SOME : DIFF_NONE)
        .setDiffsList(changed)
        .setReplacesList(replaces)
        .setDeletebeforereplace(result.deleteBeforeReplace ?? false);
    }),
    create: unary(async (request: pb.CreateRequest) => {
      const preview = request.getPreview();
      const { id, outputs } = await reportingPartial(() =>
        provider.create({ ...target(request), inputs: decode(request.getProperties()), preview }),
      );
      return new pb.CreateResponse().setId(preview ? "" : id).setProperties(encode(outputs));
    }),
    update: unary(async (request: pb.UpdateRequest) => {
      const outputs = await reportingPartial(() =>
        provider.update({ ...change(request), preview: request.getPreview() }),
      );
      return new pb.UpdateResponse().setProperties(encode(outputs));
    }),
    read: unary(async (request: pb.ReadRequest) => {
      const inputs = decode(request.getInputs());
      const state = decode(request.getProperties());
      const found = await provider.read({ ...target(request), id: request.getId(), state, inputs });
      if (!found) return new pb.ReadResponse();
      return new pb.ReadResponse()
        .setId(found.id)
        .setProperties(encode(found.outputs))
        .setInputs(encode(found.inputs ?? inputs));
    }),
    delete: unary(async (request: pb.DeleteRequest) => {
      await provider.delete({ ...target(request), id: request.getId(), state: decode(request.getProperties()) });
      return new Empty();
    }),
    invoke: unary((request: pb.InvokeRequest) => {
      throw new Error(
        `The sandbox has no stand-in for ${request.getTok()}; CLAWFLEET_PLUGINS can name the real plugin.`,
      );
    }),
  };
}

/** Runs this process as the resource plugin for `provider`, until the engine goes away. */
export function serve(provider: Provider): void {
  runPlugin(ResourceProviderService, providerMethods(provider));
}
