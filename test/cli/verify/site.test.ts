import { randomUUID, webcrypto } from "node:crypto";
import { once } from "node:events";
import { createServer, type Server } from "node:https";
import { isIP, type AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import * as x509 from "@peculiar/x509";
import { expect } from "chai";
import { checkDomain } from "../../../cli/verify/domain";
import { checkSite, judgeCertificate } from "../../../cli/verify/site";
import { detailOf, resultsOf } from "./world";

const PASSWORD = "generated";
const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

async function issue(address = "127.0.0.1", notAfter = new Date("2099-01-01")) {
  const newKeys = () => webcrypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);
  const [authority, own] = [await newKeys(), await newKeys()];
  const common = { issuer: `CN=${randomUUID()}`, notBefore: new Date(0), signingKey: authority.privateKey };
  const sign = async (subject: string, { publicKey }: typeof own, extension: x509.Extension, end: Date) => {
    const terms = { ...common, subject, publicKey, notAfter: end, extensions: [extension] };
    return (await x509.X509CertificateGenerator.create({ ...terms, signingAlgorithm: ALGORITHM })).toString();
  };
  const names = new x509.SubjectAlternativeNameExtension([{ type: isIP(address) ? "ip" : "dns", value: address }]);
  return {
    ca: await sign(common.issuer, authority, new x509.BasicConstraintsExtension(true), new Date("2099-01-01")),
    cert: await sign("CN=site", own, names, notAfter),
    key: x509.PemConverter.encode(await webcrypto.subtle.exportKey("pkcs8", own.privateKey), "PRIVATE KEY"),
  };
}

type Reply = [status: number, body?: object];

function healthy(path: string, body: string, password = PASSWORD): Reply {
  if (path.endsWith("register")) return [403];
  if (!path.endsWith("login")) return [200];
  return body.includes(`"${password}"`) ? [200, { data: { access_token: "token" } }] : [401];
}

describe("verify, at the site", () => {
  let server: Server;
  let good: Awaited<ReturnType<typeof issue>>;
  let reply: typeof healthy;
  let posted: string[];
  let url: string;

  before(async () => {
    good = await issue();
    server = createServer(good, (request, response) => {
      void text(request).then((body) => {
        if (request.method === "POST") posted.push(body);
        const [status, answer] = reply(request.url ?? "", body);
        response.writeHead(status, { "Retry-After": "0" }).end(JSON.stringify(answer));
      });
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    url = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
  });
  after(() => server.close());
  beforeEach(() => {
    [reply, posted] = [healthy, []];
    server.setSecureContext({ cert: good.cert, key: good.key });
  });

  const run = (more: Partial<Parameters<typeof checkSite>[0]> = {}, held: string[] = []) => {
    const stack = {
      url,
      addresses: ["127.0.0.1"],
      webCa: good.ca,
      adminPassword: PASSWORD,
      hasAllowList: false,
      openRegistration: false,
    };
    return checkSite({ ...stack, ...more }, held, new AbortController().signal);
  };
  /** Of the site, the certificate, the login, the default password and registration. */
  const results = async (...args: Parameters<typeof run>) => Object.values(resultsOf(await run(...args))).join(" ");

  it("passes a healthy site with three posts, none of which names a new user", async () => {
    expect(await results()).to.equal("passed passed passed passed passed");
    expect(posted).to.have.length(3);
    expect(posted[2]).to.equal("{}");
  });

  it("fails the login when the database is down, and does not take that for a refusal of admin123", async () => {
    reply = (path, body) => (path.endsWith("login") ? [500, { error: "failed to get user" }] : healthy(path, body));
    expect(await results()).to.equal("passed passed failed unchecked passed");
    expect(detailOf(await run(), "login")).to.include("500 (failed to get user)");
  });

  it("fails a site that takes admin123, and one that answers 200 to everything", async () => {
    reply = (path, body) => healthy(path, body, "admin123");
    expect(await results()).to.equal("passed passed unchecked failed passed");
    reply = () => [200];
    expect(await results()).to.equal("passed passed failed failed failed");
  });

  it("leaves the login unchecked once the admin has chosen a password", async () => {
    reply = (path, body) => healthy(path, body, "chosen");
    expect(await results()).to.equal("passed passed unchecked passed passed");
  });

  it("fails registration that reaches the app, unless config opens it", async () => {
    reply = (path, body) => (path.endsWith("register") ? [400] : healthy(path, body));
    expect(await results()).to.equal("passed passed passed passed failed");
    expect(await results({ openRegistration: true })).to.equal("passed passed passed passed unchecked");
  });

  it("takes an allow-list's 403 for no refusal of anything", async () => {
    reply = () => [403];
    expect(await results({ hasAllowList: true })).to.equal("unchecked passed unchecked unchecked unchecked");
    expect(await results()).to.equal("failed passed unchecked unchecked unchecked");
  });

  it("waits its turn at the limit on logins, but not for ever", async () => {
    reply = (path, body) => (posted.length === 1 ? [429] : healthy(path, body));
    expect(await results()).to.equal("passed passed passed passed passed");
    reply = (path, body) => (path.endsWith("login") ? [429] : healthy(path, body));
    expect(await results()).to.equal("passed passed unchecked unchecked passed");
  });

  const wrong = {
    "a stranger's": () => issue(),
    "for another address": () => issue("127.0.0.2"),
    expired: () => issue("127.0.0.1", new Date("2001-01-01")),
  };
  for (const [fault, make] of Object.entries(wrong)) {
    it(`sends no password when the certificate is ${fault}`, async () => {
      const { ca, cert, key } = await make();
      server.setSecureContext({ cert, key });
      const outcome = await (fault === "a stranger's" ? results({}, [good.cert]) : results({ webCa: ca }, [cert]));
      expect(outcome).to.equal("unchecked failed unchecked unchecked unchecked");
      expect(posted).to.deep.equal([]);
    });
  }

  it("goes on under a private authority's certificate that the edge holds, but does not pass it", async () => {
    const { cert, key } = await issue();
    server.setSecureContext({ cert, key });
    expect(await results({}, [cert])).to.equal("passed unchecked passed passed passed");
  });

  it("passes a public authority under a domain, and the stack's own under an address", () => {
    const result = (at: string, signer: "public" | "stack") => judgeCertificate(at, signer, "2099-01-01").result;
    expect(result("https://claw.test", "public")).to.equal("passed");
    expect(result("https://[2001:db8::1]", "stack")).to.equal("passed");
  });

  it("goes to the stack's address under its domain's name, and fails the stack's own CA there", async () => {
    const { ca, cert, key } = await issue("claw.localhost");
    server.setSecureContext({ cert, key });
    const named = { url: url.replace("127.0.0.1", "claw.localhost"), webCa: ca };
    expect(await results(named)).to.equal("passed failed passed passed passed");
    expect(detailOf(await run({ ...named, addresses: ["127.0.0.2"] }), "site")).to.include("ECONNREFUSED 127.0.0.2");
  });

  it("compares the domain's records with the stack's addresses, and asks nothing about one on loopback", async () => {
    const result = async (addresses: string[], ...records: string[]) => {
      const answer = records.map((address) => ({ address }));
      const resolve = () => (answer.length > 0 ? Promise.resolve(answer) : Promise.reject(new Error("ENOTFOUND")));
      return resultsOf(await checkDomain({ url: "https://claw.test", addresses }, resolve)).domain;
    };
    expect(await result(["192.0.2.1", "2001:db8:0::1"], "192.0.2.1", "2001:db8::1")).to.equal("passed");
    expect(await result(["192.0.2.1"], "192.0.2.1", "192.0.2.2")).to.equal("unchecked");
    expect(await result(["192.0.2.1"])).to.equal("failed");
    expect(await result(["127.0.0.1"])).to.equal("unchecked");
    expect(await checkDomain({ url, addresses: [] })).to.deep.equal([]);
  });

  it("fails a site that does not answer, unless the stack has no address", async () => {
    const hangUp = (socket: { destroy(): void }) => socket.destroy();
    server.on("connection", hangUp);
    const outcomes = [await results(), await results({ url: url.replace("127.0.0.1", "localhost") })];
    server.off("connection", hangUp);
    expect(outcomes.map((outcome) => outcome.replaceAll(" unchecked", ""))).to.deep.equal(["failed", "unchecked"]);
  });
});
