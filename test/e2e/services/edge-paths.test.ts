import { once } from "node:events";
import * as http2 from "node:http2";
import path from "node:path";
import { unescape } from "node:querystring";
import { expect } from "chai";
import fc from "fast-check";
import { DOMAIN, Edge } from "./support/edge";

const REGISTER = "/api/v1/auth/register";
const AGENT_ENDPOINTS = ["/api/v1/runtime-agent/register", "/api/v1/runtime-agent/heartbeat", "/api/v1/agent/register"];

const percent = (character: string): string => `%${character.charCodeAt(0).toString(16)}`;
const joined = (parts: fc.Arbitrary<string>[]) => fc.tuple(...parts).map((texts) => texts.join(""));

/** Spellings that nginx hands on as they are, and that gin decodes to the path. */
function acceptedSpellings(target: string): fc.Arbitrary<string> {
  const spell = (one: string) =>
    fc.oneof({ weight: 4, arbitrary: fc.constant(one) }, fc.constantFrom(percent(one), percent(one).toUpperCase()));
  const start = fc.constantFrom("/", `https://${DOMAIN}/`);
  return joined([start, ...target.slice(1).split("").map(spell), fc.constantFrom("", "?", "?next=/")]);
}

/** Spellings that lead to the path if anything on the way tidies them up. */
function untidySpellings(target: string): fc.Arbitrary<string> {
  const detours = ["//", "/./", "/x/../", "/%2e/", "/x/%2E%2e/", "%2f", "/%2F", "%2fx%2f..%2f", "/x%2f../", "/.%2f"];
  const slash = fc.oneof({ weight: 2, arbitrary: fc.constant("/") }, fc.constantFrom(...detours));
  const words = target.slice(1).split("/");
  const start = fc.constantFrom("/", "//", "/../", "/api/v1/instances/1/proxy/..%2f..%2f..%2f..%2f..%2f");
  const parts = words.flatMap((word) => [slash, fc.constantFrom(word, word.toUpperCase())]).slice(1);
  return joined([start, ...parts, fc.constantFrom("", "/", "/.", "%2f", "/x/..")]);
}

/** Where the most lenient server would take a request. */
const tidied = (url: string): string => path.posix.resolve(unescape(url.split("?")[0] ?? "")).toLowerCase();

async function expectClosed(edge: Edge, target: string): Promise<void> {
  const spellings = fc.oneof(acceptedSpellings(target), untidySpellings(target));
  const refused = fc.asyncProperty(spellings, async (spelling) => {
    expect(await edge.status(spelling)).to.equal(403);
  });
  await fc.assert(refused, { numRuns: 100, examples: [[target]] });
  expect(edge.app.received.map(({ url }) => tidied(url))).not.to.include(target);
}

describe("the edge's paths", () => {
  describe("by default", () => {
    let edge: Edge;
    before(async () => {
      edge = await Edge.serve();
    });
    after(() => edge.stop());

    for (const target of [REGISTER, ...AGENT_ENDPOINTS]) {
      it(`refuses ${target} in every spelling`, () => expectClosed(edge, target));
    }

    it("turns no near miss into the register path", async () => {
      const endings = ["#x", "%23", ";x", "%3fx", "%00", "%0a", "%20", "%", "\\"];
      const misses = [...endings.map((end) => REGISTER + end), "/api/v1/auth\\register", "/api/v1/auth%252fregister"];
      for (const miss of misses) await edge.send(miss);
      const headers = { "x-forwarded-uri": REGISTER, "x-forwarded-prefix": "/api/v1/auth" };
      await edge.send("/register", { headers });
      expect(edge.app.received.at(-1)?.headers).not.to.have.any.keys(Object.keys(headers));
      expect(edge.app.received.map(({ url }) => tidied(url))).not.to.include(REGISTER);
    });

    it("refuses it over HTTP/2 too", async () => {
      const socket = await edge.connect(undefined, { ALPNProtocols: ["h2"] });
      const session = http2.connect(`https://${DOMAIN}`, { createConnection: () => socket });
      const status = async (target: string) => {
        const stream = session.request({ ":method": "POST", ":path": target }).end();
        return ((await once(stream, "response")) as [http2.IncomingHttpHeaders])[0][":status"];
      };
      const statuses = [await status("/api/v1/users"), await status(REGISTER), await status("/api/v1/auth%2Fregister")];
      session.destroy();
      expect(statuses).to.deep.equal([200, 403, 403]);
    });

    it("refuses it to a client that claims the only address which the refusal lets by", async () => {
      expect(await edge.status(REGISTER, { headers: { "x-forwarded-for": "255.255.255.255" } })).to.equal(403);
    });

    it("keeps a semicolon within its query value", async () => {
      await edge.send("/api/v1/instances/7/proxy/?type=text;charset=utf-8");
      expect(edge.app.received.at(-1)?.url).to.equal("/api/v1/instances/7/proxy/?type=text%3Bcharset=utf-8");
    });

    const ordinary = [
      "/",
      "/register",
      "/assets/index..js",
      "/api/v1/users",
      "/api/v1/auth/login",
      "/api/v1/auth/refresh",
      "/api/v1/agents",
      "/api/v1/admin/runtime-agent",
      "/api/v1/skills?next=/api/v1/auth/register&path=../a",
      "/api/v1/instances/7/proxy/",
      "/api/v1/instances/7/proxy/api/v1/auth/register",
      "/api/v1/instances/7/proxy/api/v1/agent/register",
      "/api/v1/instances/7/proxy/api/v1/runtime-agent/heartbeat",
      "/api/v1/instances/7/proxy/files/a%2Fb%20c%25%3F%23%3B/.config",
      "/s/share-link/",
    ];
    for (const target of ordinary) {
      it(`passes ${target} as it is`, async () => {
        expect(await edge.status(target)).to.equal(200);
        expect(edge.app.received.at(-1)?.url).to.equal(target);
      });
    }
  });

  describe("with app.openRegistration", () => {
    let edge: Edge;
    before(async () => {
      edge = await Edge.serve({ app: { openRegistration: true } });
    });
    after(() => edge.stop());

    it("passes the register path in the spellings that were refused", async () => {
      let clients = 0;
      const passed = fc.asyncProperty(acceptedSpellings(REGISTER), async (spelling) => {
        expect(await edge.status(spelling, { client: `2001:db8:${++clients}::1` })).to.equal(200);
        expect(tidied(edge.app.received.at(-1)?.url ?? "")).to.equal(REGISTER);
      });
      await fc.assert(passed, { numRuns: 50 });
    });

    it("limits its rate as that of logins", async () => {
      const statuses = await Promise.all(Array.from({ length: 30 }, () => edge.status(REGISTER)));
      expect(statuses).to.include.members([200, 429]);
    });

    for (const target of AGENT_ENDPOINTS) it(`still refuses ${target}`, () => expectClosed(edge, target));
  });
});
