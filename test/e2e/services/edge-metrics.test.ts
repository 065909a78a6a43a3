import { X509Certificate } from "node:crypto";
import { expect } from "chai";
import { DOMAIN, Edge } from "./support/edge";

describe("the edge's metrics, with monitoring", () => {
  let edge: Edge;
  before(async () => (edge = await Edge.serve({ monitoring: { webhook: "https://alerts.example.com" } })));
  after(() => edge.stop());

  const scrape = async () => (await edge.send("/metrics", { entry: "metrics", client: undefined })).body;

  it("are on their own port alone", async () => {
    expect(await scrape()).to.include("traefik_");
    for (const entry of ["http", "https", "health"] as const)
      expect((await edge.send("/metrics", { entry })).body, entry).to.not.include("traefik_");
  });

  it("give each certificate's end and names, and go on listing one that was renewed", async () => {
    const socket = await edge.connect();
    const end = Date.parse(new X509Certificate(socket.getPeerCertificate().raw).validTo) / 1000;
    socket.destroy();
    await edge.renewOwnCertificate("second");
    await edge.until("it listed the second certificate", async () => (await scrape()).includes('cn="second"'));
    const first = new RegExp(`^traefik_tls_certs_not_after{cn="first",sans="${DOMAIN}",serial="\\d+"} (.+)$`, "m");
    expect(Number(first.exec(await scrape())?.[1])).to.equal(end);
  });

  it("count a request that the app does not answer as a server error", async () => {
    edge.app.close();
    expect(await edge.status("/")).to.equal(502);
    const counted = 'traefik_entrypoint_requests_total{code="502",entrypoint="https",method="POST",protocol="http"} 1';
    await edge.until("it counted the request", async () => (await scrape()).includes(counted));
  });
});
