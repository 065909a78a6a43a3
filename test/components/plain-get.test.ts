import { once } from "node:events";
import { createServer, type Server } from "node:https";
import type { AddressInfo } from "node:net";
import { expect } from "chai";
import { connect } from "../../operations/kubernetes/client";
import { getFromOwnCluster } from "../../operations/live/get";
import { newAuthority } from "../../sandbox/cluster/model/pki";

describe("a plain GET of the Kubernetes API", () => {
  const statuses: Partial<Record<string, number>> = { "/there": 200, "/broken": 500 };
  let server: Server;
  let kubeconfig: string;

  before(async () => {
    server = createServer(await newAuthority("api"), ({ url = "", headers }, response) => {
      response.writeHead(headers.authorization === "Bearer letmein" ? (statuses[url] ?? 404) : 401).end('{"a":1}');
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    const { port } = server.address() as AddressInfo;
    kubeconfig = JSON.stringify({
      "current-context": "test",
      contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
      clusters: [{ name: "test", cluster: { server: `https://127.0.0.1:${port}/`, "insecure-skip-tls-verify": true } }],
      users: [{ name: "test", user: { token: "letmein" } }],
    });
  });
  after(() => void server.close());

  it("gives an object, nothing for a missing one, and an error for any other answer", async () => {
    const get = await getFromOwnCluster(kubeconfig);
    const answers = await Promise.all(["/there", "/missing", "/broken"].map((path) => get(path).catch(String)));
    expect(answers).to.deep.equal([{ a: 1 }, undefined, "Error: HTTP 500 for /broken"]);
  });

  it("tells whether the API server is ready", async () => {
    const kube = await connect(kubeconfig);
    statuses["/readyz"] = 503;
    expect(await kube.readyz()).to.equal("/readyz answers 503");
    statuses["/readyz"] = 200;
    expect(await kube.readyz()).to.equal(undefined);
  });
});
