// A proxy between a real kubelet and the API. It hides the simulated pods from the kubelet, and makes the Node
// describe the simulated server in place of this machine.
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { Agent, request } from "node:https";
import { pipeline } from "node:stream";
import { buffer } from "node:stream/consumers";
import { nodeOf } from "../../cluster/kubelet/registration";
import type { Host } from "../../cluster/model/context";
import type { KeyPair } from "../../cluster/model/pki";
import { REAL_PODS } from "./simulated-pods";

interface StatusPatch {
  status?: { nodeInfo?: object };
}

/** The scheduler must count with the server type's size, and `up` waits for the version of k3s. */
function asServer(patch: StatusPatch, host: Host): StatusPatch {
  const { capacity, allocatable, nodeInfo } = nodeOf(host).status;
  const status = { ...patch.status, capacity, allocatable, nodeInfo: { ...patch.status?.nodeInfo, ...nodeInfo } };
  return { ...patch, status };
}

/** @param apiPort where the API listens on loopback, unless it is down */
export function kubeletApi(host: Host, tls: KeyPair & { ca: string }, apiPort: () => number | undefined): Server {
  const agent = new Agent({ ...tls, keepAlive: true });

  async function pass(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const { method, headers } = incoming;
    const url = new URL(incoming.url ?? "/", "https://127.0.0.1");
    let body = await buffer(incoming);
    if (url.pathname === "/api/v1/pods") {
      for (const [name, ours] of Object.entries(REAL_PODS)) {
        url.searchParams.set(name, [...url.searchParams.getAll(name), ours].join());
      }
    } else if (method === "PATCH" && url.pathname === `/api/v1/nodes/${host.name}/status`) {
      body = Buffer.from(JSON.stringify(asServer(JSON.parse(body.toString()) as StatusPatch, host)));
    }
    const port = apiPort();
    if (port === undefined) throw new Error("the API is down");
    const options = { method, port, agent, headers: { ...headers, "content-length": body.length } };
    const forwarded = request(url, options, (reply) => {
      // A watch has no body until something changes.
      outgoing.writeHead(reply.statusCode ?? 502, reply.headers).flushHeaders();
      pipeline(reply, outgoing, () => undefined);
    });
    forwarded.on("error", () => outgoing.destroy()).end(body);
  }

  return createServer({ keepAliveTimeout: 0 }, (incoming, outgoing) => {
    pass(incoming, outgoing).catch(() => outgoing.destroy());
  });
}
