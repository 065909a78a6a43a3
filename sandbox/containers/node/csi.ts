// The CSI plugin through which a real kubelet mounts the simulated Longhorn's volumes.
import { mkdirSync, rmSync } from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { Server, ServerCredentials, type handleUnaryCall, type ServiceDefinition } from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import { driver } from "../../cluster/kube/longhorn";

export interface Mount {
  volume: string;
  /** A directory on the node, below that of the pod. */
  target: string;
}

export interface Mounter {
  mount(request: Mount): Promise<void>;
  unmount(target: string): Promise<void>;
}

function unary<Request>(work: (request: Request) => unknown): handleUnaryCall<Request, unknown> {
  return ({ request }, done) => {
    Promise.resolve(work(request)).then((reply) => done(null, reply ?? {}), done);
  };
}

/** Serves it where the kubelet of the node with this root looks for plugins. */
export async function serveCsi(root: string, node: string, mounter: Mounter): Promise<Server> {
  const services = loadSync(["registration.proto", "csi.proto"], { includeDirs: [__dirname] });
  const server = new Server();
  server.addService(services["pluginregistration.Registration"] as ServiceDefinition, {
    GetInfo: unary(() => ({ type: "CSIPlugin", name: driver, versions: ["1.0.0"] })),
    NotifyRegistrationStatus: unary(() => undefined),
  });
  server.addService(services["csi.v1.Node"] as ServiceDefinition, {
    NodeGetInfo: unary(() => ({ node })),
    NodeGetCapabilities: unary(() => undefined),
    NodePublishVolume: unary((request: Mount) => mounter.mount(request)),
    NodeUnpublishVolume: unary(({ target }: Mount) => mounter.unmount(target)),
  });
  const socket = path.join(root, "var/lib/kubelet/plugins_registry/longhorn.sock");
  mkdirSync(path.dirname(socket), { recursive: true });
  rmSync(socket, { force: true });
  await promisify(server.bindAsync.bind(server))(`unix:${socket}`, ServerCredentials.createInsecure());
  return server;
}
