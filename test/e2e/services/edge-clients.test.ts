import { expect } from "chai";
import { STRANGER } from "./support/balancer";
import { DOMAIN, Edge, type Request } from "./support/edge";

const LOGIN = "/api/v1/auth/login";
const CHALLENGE = "/.well-known/acme-challenge/token";
const [INSIDER, OUTSIDER] = ["198.51.100.7", "203.0.113.9"];
/** More than the default, so that a limit which config did not reach would show. */
const LOGINS_PER_MINUTE = 25;
const CDN = "198.51.100.200";
const claiming = (address: string) => ({ "x-forwarded-for": address, "x-real-ip": address });

describe("the edge's clients", () => {
  let edge: Edge;
  before(async () => {
    const access = { webCidrs: ["198.51.100.0/24", "2001:db8:a::/48"], trustedProxies: [`${CDN}/29`] };
    edge = await Edge.serve({ domain: DOMAIN, access: { ...access, loginsPerMinute: LOGINS_PER_MINUTE } });
  });
  after(() => edge.stop());

  for (const version of [1, 2] as const) {
    describe(`behind PROXY protocol version ${version}`, () => {
      for (const client of [INSIDER, "2001:db8:a::7"]) {
        it(`lets ${client} in, and tells the app that address whatever the client claims`, async () => {
          expect(await edge.status("/", { client, version, headers: claiming(OUTSIDER) })).to.equal(200);
          const told = { ...claiming(client), "x-forwarded-proto": "https", host: DOMAIN };
          expect(edge.app.received.at(-1)?.headers).to.include(told);
        });
      }

      for (const client of [OUTSIDER, "2001:db8:b::7"]) {
        it(`keeps ${client} out, whatever it claims`, async () => {
          const request = { client, version, headers: { ...claiming(INSIDER), forwarded: `for=${INSIDER}` } };
          for (const target of ["/", LOGIN, CHALLENGE])
            expect(await edge.status(target, request), target).to.equal(403);
          expect(await edge.status("/", { ...request, entry: "http" })).to.equal(403);
        });
      }

      it("ignores the header of any sender but the balancer", async () => {
        const forged = { client: INSIDER, version, sender: STRANGER, headers: claiming(INSIDER) };
        expect(await edge.status("/", forged)).to.equal(403);
        expect(await edge.status("/", { ...forged, entry: "http" })).to.equal(403);
      });

      it("answers the balancer's health check", async () => {
        expect(await edge.status("/ping", { entry: "health", client: OUTSIDER, version })).to.equal(200);
      });
    });
  }

  it("reads an IPv4 address that comes mapped into IPv6", async () => {
    expect(await edge.status("/", { client: `::ffff:${INSIDER}` })).to.equal(200);
    expect(await edge.status("/", { client: `::ffff:${OUTSIDER}` })).to.equal(403);
  });

  it("keeps out a connection with no PROXY header", async () => {
    expect(await edge.status("/", { client: undefined, headers: claiming(INSIDER) })).to.equal(403);
  });

  it("answers health checks with no PROXY header, and nothing else on their port", async () => {
    expect(await edge.status("/ping", { entry: "health", client: undefined })).to.equal(200);
    expect(await edge.passes("liveness")).to.equal(true);
    for (const target of ["/", "/api/rawdata"]) expect(await edge.status(target, { entry: "health" })).to.equal(404);
  });

  it("sends HTTP to HTTPS", async () => {
    const { status, headers } = await edge.send("/login?next=a", { entry: "http" });
    expect([status, headers.location]).to.deep.equal([301, `https://${DOMAIN}/login?next=a`]);
  });

  it("hands ACME challenges from anyone to the solver, and nothing else", async () => {
    const anyone: Request = { entry: "http", client: OUTSIDER };
    expect(await edge.status(CHALLENGE, anyone)).to.equal(200);
    expect(await edge.status("/.well-known/acme-challenge/../../api/v1/users", anyone)).to.equal(403);
    expect(edge.solver.received.map(({ url, headers }) => [headers.host, url])).to.deep.equal([[DOMAIN, CHALLENGE]]);
  });

  it("logs the client, but no path or credential", async () => {
    const client = "198.51.100.99";
    await edge.send("/s/hush?token=hush", { client, headers: { authorization: "Bearer hush", cookie: "a=hush" } });
    await edge.until("it had logged the request", () => edge.log().includes(client));
    expect(edge.log()).not.to.include("hush");
  });

  describe("the login rate limit", () => {
    /** @returns how many attempts passed before the first that did not */
    async function exhaust(attempt: (count: number) => Promise<number | undefined>): Promise<number> {
      for (let count = 0; count < 100; count++) if ((await attempt(count)) === 429) return count;
      throw new Error("No attempt was limited");
    }

    it("counts each IPv4 address apart, whatever it claims, and only its logins", async () => {
      const client = "198.51.100.20";
      const passed = await exhaust((count) => edge.status(LOGIN, { client, headers: claiming(`192.0.2.${count}`) }));
      expect(passed).to.be.at.least(LOGINS_PER_MINUTE);
      expect(await edge.status(LOGIN, { client: "198.51.100.21" })).to.equal(200);
      expect(await edge.status("/api/v1/users", { client })).to.equal(200);
    });

    it("counts an IPv6 /64 as one client", async () => {
      const passed = await exhaust((count) => edge.status(LOGIN, { client: `2001:db8:a:1::${count + 1}` }));
      expect(passed).to.be.at.least(LOGINS_PER_MINUTE);
      expect(await edge.status(LOGIN, { client: "2001:db8:a:2::1" })).to.equal(200);
    });

    describe("behind a trusted proxy", () => {
      const through = (forwarded: string, client = CDN) =>
        edge.status(LOGIN, { client, headers: { "x-forwarded-for": forwarded } });

      it("counts each client apart, through any of its addresses, and whatever the client claims", async () => {
        const passed = await exhaust((count) => through(`192.0.2.${count}, ${OUTSIDER}`));
        expect(passed).to.be.at.least(LOGINS_PER_MINUTE);
        expect(await exhaust(() => through(OUTSIDER, "198.51.100.201"))).to.be.below(LOGINS_PER_MINUTE);
        expect(await through("203.0.113.10")).to.equal(200);
        expect(edge.app.received.at(-1)?.headers["x-forwarded-for"]).to.equal(`203.0.113.10, ${CDN}`);
      });

      it("counts an IPv6 /64 as one client", async () => {
        expect(await exhaust((count) => through(`2001:db8:c:1::${count + 1}`))).to.be.at.least(LOGINS_PER_MINUTE);
        expect(await through("2001:db8:c:2::1")).to.equal(200);
      });

      it("counts a request that names no client against the proxy's own address", async () => {
        await exhaust(() => edge.status(LOGIN, { client: "198.51.100.202" }));
        expect(await edge.status(LOGIN, { client: "198.51.100.203" })).to.equal(200);
      });
    });

    it("covers other spellings of the path", async () => {
      const passed = await exhaust(() => edge.status("/api/v1/auth%2f%6cogin", { client: "198.51.100.30" }));
      expect(passed).to.be.at.least(LOGINS_PER_MINUTE);
    });
  });
});
