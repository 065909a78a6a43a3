/** The example of docs/library.md behind both real Traefiks, and what other Ingress objects beside it cannot do. */
import { writeFileSync } from "node:fs";
import path from "node:path";
import type { V1Ingress, V1Pod } from "@kubernetes/client-node";
import { expect } from "chai";
import { readStackFile } from "../../../config/stack-file";
import { looseCrd } from "../../../sandbox/cluster/kube/crd";
import { kind } from "../../../sandbox/cluster/kube/kinds";
import { DOMAIN, Edge, serverCertificate, tlsSecret } from "../services/support/edge";
import { scratchDirectory } from "../services/support/servers";
import { getObject, startIngressTraefik, type IngressTraefik, type Kubectl } from "./ingress-traefik";
import type { OpenSandbox } from "./open-sandbox";

const HOST = "help.example.com";
const [INSIDER, OUTSIDER] = ["198.51.100.7", "203.0.113.9"];
const CHALLENGE = "/.well-known/acme-challenge/t0-K_en";
const IN_HELP = ["--namespace", "help"];
const ROUTER = "traefik.ingress.kubernetes.io/router";

const toService = (name: string) => ({ service: { name, port: { number: 80 } } });
const rule = (host: string | undefined, at = "/", target = "help") => ({
  host,
  http: { paths: [{ path: at, pathType: "Prefix", backend: toService(target) }] },
});
const service = (name: string, spec: object) => ({
  apiVersion: "v1",
  kind: "Service",
  metadata: { name, namespace: "help" },
  spec: { ports: [{ port: 80 }], ...spec },
});
const ingress = (name: string, spec: object, metadata: object = {}) => ({
  apiVersion: "networking.k8s.io/v1",
  kind: "Ingress",
  metadata: { name, namespace: "help", ...metadata },
  spec: { ingressClassName: "clawfleet", ...spec },
});

interface Issuer {
  spec: {
    acme: { solvers: { http01: { ingress: { ingressClassName: string; ingressTemplate?: { metadata: object } } } }[] };
  };
}

export function describeFrontDoor(sandbox: () => OpenSandbox, stackFile: () => string): void {
  describe("the front door", () => {
    let edge: Edge;
    let traefik: IngressTraefik;
    const kubectl: Kubectl = (...args) => sandbox().succeed("kubectl", ...args);

    function tryApply(...items: object[]) {
      const file = path.join(scratchDirectory(), "objects.json");
      writeFileSync(file, JSON.stringify({ apiVersion: "v1", kind: "List", items }));
      return sandbox().run("kubectl", "apply", "--filename", file);
    }
    const apply = async (...items: object[]) => expect((await tryApply(...items)).stderr).to.equal("");
    const refusalOf = async (object: object) => (await tryApply(object)).stderr;
    const secret = async (name: string, hosts: string[]) => ({
      apiVersion: "v1",
      kind: "Secret",
      metadata: { name, namespace: "help" },
      type: "kubernetes.io/tls",
      stringData: tlsSecret(await serverCertificate(edge.authority, hosts, name)),
    });

    /** The subject of the certificate that a client is shown for this name. */
    async function shown(servername: string): Promise<unknown> {
      const socket = await edge.connect(undefined, { servername, rejectUnauthorized: false });
      const { subject } = socket.getPeerCertificate();
      socket.destroy();
      return subject.CN;
    }

    before(async () => {
      const keys = Object.entries(readStackFile(stackFile(), "acme")).filter(([key]) => key.startsWith("acme:"));
      const settings = Object.fromEntries(keys.map(([key, value]) => [key.replace("acme:", ""), value]));
      traefik = await startIngressTraefik(kubectl);
      edge = await Edge.serve(settings, { ingress: traefik.ports });
    });
    after(async () => {
      await traefik.end("SIGKILL");
      traefik.pods.close();
      await edge.stop();
    });

    it("serves the example with its certificate, and tells its pod who the client is", async () => {
      const { metadata, spec } = await getObject<V1Ingress>(kubectl, "ingress", "help", ...IN_HELP);
      await kubectl("get", "clusterissuer", metadata?.annotations?.["cert-manager.io/cluster-issuer"] ?? "");
      // The real cert-manager would make this Secret, for that annotation.
      await apply(await secret(spec?.tls?.[0]?.secretName ?? "", [HOST]));
      await traefik.until("it showed the certificate", async () => (await shown(HOST)) === "help-tls");

      const headers = { "x-forwarded-for": OUTSIDER };
      expect(await edge.status("/page", { host: HOST, client: INSIDER, headers })).to.equal(200);
      const told = { host: HOST, "x-forwarded-for": INSIDER, "x-forwarded-proto": "https" };
      expect(traefik.pods.received.at(-1)?.headers).to.include(told);
      const [pod] = (await getObject<{ items: V1Pod[] }>(kubectl, "pods", ...IN_HELP)).items;
      const target = `"ServiceAddr":"${pod?.status?.podIP ?? ""}:8080"`;
      await traefik.until("it had logged the pod's address", () => traefik.log().includes(target));
      expect(edge.app.received).to.deep.equal([]);
    });

    it("keeps out who is not on the allow-list, and sends HTTP to HTTPS", async () => {
      const before = traefik.pods.received.length;
      expect(await edge.status("/", { host: HOST, client: OUTSIDER }).catch(String)).to.match(/disconnected|RESET/);
      expect(await edge.status("/", { host: HOST, client: OUTSIDER, entry: "http" })).to.equal(403);
      expect((await edge.send("/a", { host: HOST, entry: "http" })).headers.location).to.equal(`https://${HOST}/a`);
      expect(traefik.pods.received).to.have.length(before);
    });

    it("hands anyone's challenge to the issuer's solver, and to no other Ingress", async () => {
      const anyone = { host: HOST, client: OUTSIDER, entry: "http" } as const;
      expect(await edge.status(CHALLENGE, anyone)).to.equal(404);
      const { solvers } = (await getObject<Issuer>(kubectl, "clusterissuer", "lets-encrypt")).spec.acme;
      const { ingressClassName, ingressTemplate } = solvers.at(-1)?.http01.ingress ?? {};
      // Unlike cert-manager's, this one takes every path, so only the edge keeps the others from it.
      await apply(ingress("solver", { ingressClassName, rules: [rule(HOST)] }, ingressTemplate?.metadata));
      await traefik.until("it served the challenge", async () => (await edge.status(CHALLENGE, anyone)) === 200);
      const before = traefik.pods.received.length;
      for (const target of ["/", `${CHALLENGE}/../../../admin`, `${CHALLENGE}%2f..%2f..%2f..%2fadmin`])
        await edge.send(target, anyone);
      await edge.send(CHALLENGE, { ...anyone, host: DOMAIN });
      expect(traefik.pods.received).to.have.length(before);
      expect(edge.solver.received.at(-1)?.headers.host).to.equal(DOMAIN);
    });

    it("writes the site's address into an Ingress's status", async () => {
      const addresses = JSON.parse(await sandbox().succeed("pulumi", "stack", "output", "webAddresses", "--json")) as {
        ipv4: string;
      };
      // The sandbox fills only a status that is empty, so it takes the real Traefik to put this one right.
      const wrong = JSON.stringify({ status: { loadBalancer: { ingress: [{ ip: "192.0.2.1" }] } } });
      await kubectl("patch", "ingress", "help", ...IN_HELP, "--subresource=status", "--type=merge", "--patch", wrong);
      await traefik.until("it had corrected the address", async () => {
        const { status } = await getObject<V1Ingress>(kubectl, "ingress", "help", ...IN_HELP);
        return status?.loadBalancer?.ingress?.[0]?.ip === addresses.ipv4;
      });
    });

    it("refuses an Ingress for the site's name, or in a namespace that is not listed", async () => {
      const byAnnotation = { annotations: { "kubernetes.io/ingress.class": "clawfleet" } };
      for (const object of [
        ingress("site", { rules: [rule(HOST), rule(DOMAIN)] }),
        ingress("site", { rules: [rule(HOST)], tls: [{ hosts: [DOMAIN] }] }),
        ingress("site", { ingressClassName: undefined, rules: [rule(DOMAIN)] }, byAnnotation),
      ])
        expect(await refusalOf(object)).to.include(`${DOMAIN} is ClawManager's name`);
      const elsewhere = { namespace: "default" };
      expect(await refusalOf(ingress("stray", { rules: [rule(HOST)] }, elsewhere))).to.include("ingress.namespaces");
      await apply(ingress("foreign", { ingressClassName: "another", rules: [rule(DOMAIN)] }, elsewhere));
    });

    it("refuses a Service that claims an address", async () => {
      expect(await refusalOf(service("claim", { externalIPs: ["192.0.2.1"] }))).to.include("draw the site's traffic");
    });

    it("lets only the edge order a certificate for the site's name", async () => {
      const Order = kind("acme.cert-manager.io/v1", "Order", "namespaced");
      await apply(looseCrd(Order));
      await kubectl("wait", "--for=condition=Established", "crd/orders.acme.cert-manager.io");
      const order = (namespace: string, names: object) => ({
        apiVersion: Order.apiVersion,
        kind: Order.kind,
        metadata: { name: "order", namespace },
        spec: { issuerRef: { kind: "ClusterIssuer", name: "lets-encrypt" }, ...names },
      });
      for (const names of [{ dnsNames: [HOST, DOMAIN.toUpperCase()] }, { commonName: DOMAIN }])
        expect(await refusalOf(order("help", names))).to.include("only the edge may have a certificate");
      await apply(order("help", { dnsNames: [HOST] }), order("clawfleet-edge", { dnsNames: [DOMAIN] }));
    });

    it("may read Secrets in the listed namespace alone, and the edge has no account at all", async () => {
      const account = "--as=system:serviceaccount:clawfleet-ingress:ingress";
      const mayList = async (namespace: string) =>
        (await sandbox().run("kubectl", "auth", "can-i", "list", "secrets", account, "--namespace", namespace)).stdout;
      const answers = await Promise.all(["help", "clawfleet-edge", "clawmanager-system"].map(mayList));
      expect(answers).to.deep.equal(["yes\n", "no\n", "no\n"]);
      const [pod] = (await getObject<{ items: V1Pod[] }>(kubectl, "pods", "--namespace", "clawfleet-edge")).items;
      expect(pod?.spec?.automountServiceAccountToken).to.equal(false);
    });

    describe("beside Ingress objects that claim every name, with a certificate for the site's", () => {
      const OTHER = "other.example.com";
      before(async () => {
        const first = { annotations: { [`${ROUTER}.priority`]: "9223372036854774807" } };
        const borrowing = { annotations: { [`${ROUTER}.middlewares`]: "loginRate@file" } };
        await apply(
          await secret("greedy", [DOMAIN, "*.example.com", "zzz.example"]),
          service("alias", { type: "ExternalName", externalName: "app.invalid" }),
          ingress("alias", { rules: [rule(OTHER, "/alias", "alias")] }),
          ingress("borrowing", { rules: [rule(OTHER, "/borrowing")] }, borrowing),
          ingress("fallback", { defaultBackend: toService("help") }),
          ingress("greedy", { rules: [rule(undefined, "/api"), rule("*.example.com", "/api")] }, first),
          ingress("certificate", { rules: [rule(OTHER, "/last")], tls: [{ secretName: "greedy" }] }),
        );
        await traefik.until("it showed that certificate", async () => (await shown(OTHER)) === "greedy");
        await traefik.until("it served them", async () => (await edge.status("/api", { host: OTHER })) === 200);
      });

      it("the site keeps its certificate, its requests and its closed paths", async () => {
        const before = traefik.pods.received.length;
        for (const name of [DOMAIN, DOMAIN.toUpperCase(), ""]) expect(await shown(name), name).to.equal("first");
        for (const host of [DOMAIN, `${DOMAIN}.:443`, "192.0.2.1", "[2001:db8::a]"]) {
          expect(await edge.status("/api/v1/users", { headers: { host } }), host).to.equal(200);
          expect(await edge.status("/api/v1/auth/register", { headers: { host } }), host).to.equal(403);
        }
        expect(edge.app.received).to.have.length(4);
        expect(traefik.pods.received).to.have.length(before);
      });

      it("a request on a connection that was made for the other side is sent back", async () => {
        const before = [traefik.pods.received.length, edge.app.received.length];
        for (const host of [DOMAIN, `${DOMAIN.toUpperCase()}.:443`])
          expect(await edge.status("/api/v1/users", { host: OTHER, headers: { host } }), host).to.equal(421);
        expect(await edge.status("/", { headers: { host: HOST } })).to.equal(421);
        expect([traefik.pods.received.length, edge.app.received.length]).to.deep.equal(before);
      });

      it("none gets an outside name as its target, or a middleware of the site's", () => {
        expect(traefik.log())
          .to.include("externalName services not allowed: help/alias")
          .and.include('middleware \\"loginRate@file\\" does not exist');
      });
    });
  });
}
