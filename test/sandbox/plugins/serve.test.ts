import { credentials, type ServiceError } from "@grpc/grpc-js";
import { ResourceProviderClient, ResourceProviderService } from "@pulumi/pulumi/proto/provider_grpc_pb";
import * as pb from "@pulumi/pulumi/proto/provider_pb";
import { Status } from "@pulumi/pulumi/proto/status_pb";
import { expect } from "chai";
import { Struct } from "google-protobuf/google/protobuf/struct_pb";
import { listen } from "../../../sandbox/plugins/protocol/rpc";
import { PartialError, providerMethods, UNKNOWN, type Provider } from "../../../sandbox/plugins/protocol/serve";

const provider: Provider = {
  version: "1.0.0",
  check: ({ type, name, news }) => ({ inputs: { type, name, ...news, absent: undefined } }),
  diff: () => ({ changed: [] }),
  create: () => Promise.reject(new PartialError("did not start", "42", { status: "off" })),
  update: ({ news }) => news,
  read: () => undefined,
  delete: () => undefined,
};

describe("serving a provider", () => {
  let client: ResourceProviderClient;
  let close: () => void;

  before(async () => {
    const server = await listen(ResourceProviderService, providerMethods(provider));
    client = new ResourceProviderClient(`127.0.0.1:${server.port}`, credentials.createInsecure(), {
      "grpc.enable_http_proxy": 0,
    });
    close = server.close;
  });
  after(() => {
    client.close();
    close();
  });

  it("hands over the resource's own type and name, and one sentinel for every unknown", async () => {
    const request = new pb.CheckRequest()
      .setUrn("urn:pulumi:dev::p::my:index:Parent$a:index/b:B::x::y")
      .setNews(Struct.fromJavaScript({ list: ["3eeb2bf0-c639-47a8-9e75-3b44932eb421"] }));
    const response = await new Promise<pb.CheckResponse>((resolve) =>
      client.check(request, (_, reply) => resolve(reply)),
    );
    expect(response.getInputs()?.toJavaScript()).to.deep.equal({ type: "a:index/b:B", name: "x::y", list: [UNKNOWN] });
  });

  it("reports a half-made resource so that the engine records it", async () => {
    const error = await new Promise<ServiceError | null>((resolve) => client.create(new pb.CreateRequest(), resolve));
    const [detail] = Status.deserializeBinary(
      error?.metadata.get("grpc-status-details-bin")[0] as Buffer,
    ).getDetailsList();
    const failure = pb.ErrorResourceInitFailed.deserializeBinary(detail?.getValue_asU8() ?? new Uint8Array());
    expect([failure.getId(), failure.getReasonsList()]).to.deep.equal(["42", ["did not start"]]);
    expect(failure.getProperties()?.toJavaScript()).to.deep.equal({ status: "off" });
  });
});
