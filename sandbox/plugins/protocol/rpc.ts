import * as grpc from "@grpc/grpc-js";

/** Adapts an async function to a gRPC method. An error may carry gRPC `metadata` for the engine. */
export function unary<Request, Response>(
  handle: (request: Request) => Response | Promise<Response>,
): grpc.handleUnaryCall<Request, Response> {
  return (call, callback) => {
    Promise.resolve(call.request)
      .then(handle)
      .then(
        (response) => callback(null, response),
        (error: unknown) =>
          callback({
            code: grpc.status.UNKNOWN,
            details: error instanceof Error ? error.message : String(error),
            metadata: error instanceof RpcError ? error.metadata : undefined,
          }),
      );
  };
}

export class RpcError extends Error {
  readonly metadata = new grpc.Metadata();
}

/** Serves on a free loopback port. Methods that are left out answer "unimplemented", which the engine expects. */
export function listen(
  service: grpc.ServiceDefinition,
  methods: grpc.UntypedServiceImplementation,
): Promise<{ port: number; close: () => void }> {
  const server = new grpc.Server({ "grpc.max_receive_message_length": -1 });
  server.addService(service, methods);
  return new Promise((resolve, reject) => {
    server.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (error, port) => {
      if (error) reject(error);
      else resolve({ port, close: () => server.forceShutdown() });
    });
  });
}

/** Runs this process as a Pulumi plugin: the engine reads the port from the first line of stdout. */
export function runPlugin(service: grpc.ServiceDefinition, methods: grpc.UntypedServiceImplementation): void {
  // A killed engine cannot stop its plugins, so watch for being orphaned.
  const engine = process.ppid;
  setInterval(() => {
    if (process.ppid !== engine) process.exit(1);
  }, 250).unref();

  void listen(service, methods).then(({ port }) => process.stdout.write(`${port}\n`));
}
