import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "chai";
import { WebSocket } from "ws";
import { newAuthority } from "../../../sandbox/cluster/model/pki";
import { OWN_HEADERS } from "./support/backend";
import { DOMAIN, Edge, serverCertificate, tlsSecret, type EdgeOptions } from "./support/edge";

const MIB = 2 ** 20;
const UPLOAD = "/api/v1/instances/7/openclaw/import";

async function openWebSocket(edge: Edge): Promise<WebSocket> {
  const connection = await edge.connect();
  const socket = new WebSocket(`wss://${DOMAIN}/api/v1/ws`, { createConnection: () => connection });
  await once(socket, "open");
  return socket;
}

async function echo(socket: WebSocket, message: string): Promise<string> {
  socket.send(message);
  return String((await once(socket, "message", { signal: AbortSignal.timeout(60_000) }))[0]);
}

/** Takes three seconds. */
async function* trickle(): AsyncGenerator<Buffer> {
  for (let i = 0; i < 30; i++) yield await sleep(100, Buffer.alloc(1));
}

/** The name in the certificate that a client is shown, who may or may not ask for the domain. */
async function shown(edge: Edge, servername: string): Promise<unknown> {
  const socket = await edge.connect(undefined, { servername, rejectUnauthorized: false });
  const { subject } = socket.getPeerCertificate();
  socket.destroy();
  return subject.CN;
}

describe("the edge's transport", () => {
  let edge: Edge;

  describe("as shipped, with a domain", () => {
    before(async () => {
      edge = await Edge.serve({ domain: DOMAIN });
    });
    after(() => edge.stop());

    it("carries a WebSocket", async () => {
      const socket = await openWebSocket(edge);
      expect(await echo(socket, "hello")).to.equal("hello");
      socket.terminate();
    });

    it("streams 500 MiB to the app as they arrive", async () => {
      const arrived = () => edge.app.received.find(({ url }) => url === UPLOAD)?.bytes ?? 0;
      async function* body() {
        const chunk = Buffer.alloc(MIB);
        for (let sent = 1; sent < 500; sent++) yield chunk;
        await edge.until("the app had the start of the upload", () => arrived() > 0);
        yield chunk;
      }
      expect(await edge.status(UPLOAD, { body: body(), headers: { "content-length": String(500 * MIB) } })).to.equal(
        200,
      );
      expect(arrived()).to.equal(500 * MIB);
    });

    it("carries a slow upload", async () => {
      expect(await edge.status(UPLOAD, { body: trickle() })).to.equal(200);
      expect(edge.app.received.at(-1)?.bytes).to.equal(30);
    });

    it("leaves the app's own headers alone", async () => {
      expect((await edge.send("/")).headers).to.include(OWN_HEADERS);
    });

    it("refuses TLS before 1.2", async () => {
      const old = { minVersion: "TLSv1", maxVersion: "TLSv1.1", ciphers: "DEFAULT@SECLEVEL=0" } as const;
      expect(await edge.connect(undefined, old).catch(String)).to.include("alert protocol version");
    });

    it("reads its routes once, although the kubelet's volume shows a file in two places", () => {
      expect(edge.log()).to.include("Starting provider").and.not.include("already configured");
    });

    it("serves the stack's certificate until Let's Encrypt's exists, and follows its renewal", async () => {
      expect(await shown(edge, DOMAIN)).to.equal("first");
      await edge.renewOwnCertificate("second");
      await edge.until("it showed the renewed certificate", async () => (await shown(edge, DOMAIN)) === "second");
    });

    it("takes up Let's Encrypt's first certificate and its renewal, and keeps connections open", async () => {
      const socket = await openWebSocket(edge);
      for (const name of ["issued", "renewed"]) {
        edge.setSecret(edge.acmeSecret, tlsSecret(await serverCertificate(edge.authority, [DOMAIN], name)));
        await edge.until(`it showed the ${name} certificate`, async () => (await shown(edge, DOMAIN)) === name);
      }
      expect(await shown(edge, ""), "by address").to.equal("second");
      expect(await edge.status("/")).to.equal(200);
      expect(await echo(socket, "still here")).to.equal("still here");
      socket.terminate();
    });

    it("fails its health check when told to stop, and serves on meanwhile", async () => {
      void edge.signal("SIGTERM");
      await edge.until("it was not ready", async () => !(await edge.passes("readiness")));
      expect(await edge.status("/")).to.equal(200);
    });
  });

  describe("when something is changed", () => {
    afterEach(() => edge.stop());

    it("cuts a slow upload, but no WebSocket, at readTimeout", async () => {
      edge = await Edge.serve({}, { edit: (file) => file.replace("readTimeout: 4h", "readTimeout: 1s") });
      const socket = await openWebSocket(edge);
      expect(await edge.status(UPLOAD, { body: trickle() }).catch(String)).not.to.equal(200);
      expect(edge.app.received.at(-1)?.bytes).to.be.within(1, 29);
      expect(await echo(socket, "still here")).to.equal("still here");
      socket.terminate();
    });

    const impostors: Record<string, EdgeOptions["appCertificate"]> = {
      "from another CA": async (_, names) => serverCertificate(await newAuthority("web CA"), names),
      "for another name": (authority) => serverCertificate(authority, [DOMAIN, "127.0.0.1"]),
    };
    for (const [flaw, appCertificate] of Object.entries(impostors)) {
      it(`sends nothing to a backend whose certificate is ${flaw}`, async () => {
        edge = await Edge.serve({}, { appCertificate });
        expect(await edge.status("/")).to.be.oneOf([500, 502]);
        expect(edge.app.received).to.deep.equal([]);
      });
    }

    it("is not ready with routes that it cannot load", async () => {
      edge = await Edge.start({}, { edit: (file) => file.replace("routers:", "rooters:") });
      await edge.until("it had read its routes", () => edge.log().includes("rooters"));
      expect(await edge.status("/ping", { entry: "health" })).to.equal(404);
    });
  });
});
