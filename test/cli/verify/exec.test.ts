import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { expect } from "chai";
import { WebSocketServer, type WebSocket } from "ws";
import { connectTo } from "../../../cli/verify/cluster";
import type { Exec } from "../../../cli/verify/exec";
import { describeError } from "../../../operations/base/wait";

/** A message of Kubernetes' protocol: 1 is the output, 2 the errors, and 3 the status. */
const frame = (channel: number, text: string) => Buffer.concat([Buffer.of(channel), Buffer.from(text)]);

describe("verify's commands in pods", () => {
  let server: WebSocketServer;
  let exec: Exec;
  before(async () => {
    server = new WebSocketServer({ host: "127.0.0.1", port: 0, verifyClient: ({ req }: Asking) => isKnown(req.url) });
    await once(server, "listening");
    const cluster = { server: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
    const kubeconfig = {
      clusters: [{ name: "it", cluster: { ...cluster, "insecure-skip-tls-verify": true } }],
      contexts: [{ name: "it", context: { cluster: "it" } }],
      "current-context": "it",
    };
    ({ exec } = await connectTo(JSON.stringify(kubeconfig)));
  });
  after(() => server.close());

  interface Asking {
    req: { url?: string };
  }
  const isKnown = (url = "") => url.includes("/pods/known/");
  function run(act: (socket: WebSocket, abort: AbortController) => void, pod = "known") {
    const abort = new AbortController();
    server.removeAllListeners("connection").on("connection", (socket) => act(socket, abort));
    return exec({ namespace: "here", pod, container: "main" }, ["true"], abort.signal).catch(describeError);
  }
  const sending =
    (...frames: Buffer[]) =>
    (socket: WebSocket) => {
      for (const one of frames) socket.send(one);
      socket.close();
    };

  it("give all that was printed", async () => {
    const frames = [frame(1, "a\n"), frame(2, "noise"), frame(1, "b\n"), frame(3, '{"status":"Success"}')];
    expect(await run(sending(...frames))).to.equal("a\nb\n");
  });

  it("fail with what the command said", async () => {
    expect(await run(sending(frame(2, "No space left"), frame(3, '{"status":"Failure"}')))).to.include("No space left");
  });

  it("do not take a broken or refused connection for a command that reached nothing", async () => {
    expect(await run(sending(frame(1, "a\n")))).to.include("closed before its end");
    expect(await run(sending(), "other")).to.include("Unexpected server response: 401");
  });

  it("end at an interruption", async () => {
    expect(await run((_socket, abort) => abort.abort())).to.include("interrupted");
  });
});
