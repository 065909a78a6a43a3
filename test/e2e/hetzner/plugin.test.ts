import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { createInterface } from "node:readline";
import { credentials, type ServiceError } from "@grpc/grpc-js";
import { version } from "@pulumi/hcloud/package.json";
import type { PluginInfo } from "@pulumi/pulumi/proto/plugin_pb";
import { ResourceProviderClient } from "@pulumi/pulumi/proto/provider_grpc_pb";
import * as pb from "@pulumi/pulumi/proto/provider_pb";
import { expect } from "chai";
import { Empty } from "google-protobuf/google/protobuf/empty_pb";
import { Struct } from "google-protobuf/google/protobuf/struct_pb";
import { simulators } from "../../sandbox/hetzner/api";

const call = <T>(start: (done: (error: ServiceError | null, response: T) => void) => unknown) =>
  new Promise<T>((resolve, reject) => start((error, response) => (error ? reject(error) : resolve(response))));

describe("the hcloud stand-in as a plugin", () => {
  const start = simulators();

  it("prints its port, and serves the simulator that its environment names", async () => {
    const { hetzner } = await start();
    const plugin = spawn(
      process.execPath,
      ["-r", "ts-node/register", "sandbox/plugins/hcloud/main.ts", "127.0.0.1:1"],
      {
        cwd: path.join(__dirname, "../../.."),
        env: { HCLOUD_ENDPOINT: hetzner.endpoint, HCLOUD_TOKEN: hetzner.token },
        stdio: ["ignore", "pipe", "inherit"],
      },
    );
    let client: ResourceProviderClient | undefined;
    try {
      const [port] = (await once(createInterface(plugin.stdout), "line")) as [string];
      const rpc = (client = new ResourceProviderClient(`127.0.0.1:${port}`, credentials.createInsecure()));
      expect((await call<PluginInfo>((done) => rpc.getPluginInfo(new Empty(), done))).getVersion()).to.equal(version);
      const configured = await call<pb.ConfigureResponse>((done) => rpc.configure(new pb.ConfigureRequest(), done));
      expect(configured.getAcceptsecrets()).to.equal(false);

      const request = new pb.CreateRequest()
        .setUrn("urn:pulumi:dev::demo::hcloud:index/placementGroup:PlacementGroup::group")
        .setProperties(Struct.fromJavaScript({ name: "group", type: "spread" }));
      await call((done) => rpc.create(request, done));
      expect(hetzner.inventory()).to.eql(["placement_group group"]);
    } finally {
      client?.close();
      plugin.kill();
    }
  });
});
