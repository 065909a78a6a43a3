/** A real OpenID Connect issuer on loopback, and a person who logs in there as kubectl's plugin would have them do. */
import { createHash, generateKeyPairSync, randomBytes } from "node:crypto";
import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { createServer, request } from "node:https";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { issue, newAuthority } from "../../../sandbox/cluster/model/pki";

/** Nothing listens there: the login ends at the redirect that carries its code. */
const REDIRECT = "http://localhost:8000/";

export interface Issuer {
  url: string;
  ca: string;
  /** Returns an ID token. */
  logIn(person: string, clientId?: string): Promise<string>;
  stop(): void;
}

/** Returns a function that sends a GET, or a form if given one, with the cookies of the replies before. */
function newBrowser(ca: string) {
  const cookies = new Map<string, string>();
  return async (url: URL, form?: Record<string, string>) => {
    const headers = { cookie: [...cookies.values()].join("; "), "content-type": "application/x-www-form-urlencoded" };
    const sent = request(url, { ca, headers, method: form ? "POST" : "GET" }).end(String(new URLSearchParams(form)));
    const [reply] = (await once(sent, "response")) as [IncomingMessage];
    for (const line of reply.headers["set-cookie"] ?? []) cookies.set(line.replace(/=.*/, ""), line.replace(/;.*/, ""));
    const body = await text(reply);
    return { body, next: reply.headers.location === undefined ? undefined : new URL(reply.headers.location, url) };
  };
}

async function logIn(issuer: string, ca: string, person: string, clientId: string): Promise<string> {
  const visit = newBrowser(ca);
  const verifier = randomBytes(32).toString("base64url");
  const client = { client_id: clientId, redirect_uri: REDIRECT };
  const query = new URLSearchParams({
    ...{ ...client, response_type: "code", scope: "openid email groups", code_challenge_method: "S256" },
    code_challenge: createHash("sha256").update(verifier).digest("base64url"),
  });
  let at = new URL(`/auth?${String(query)}`, issuer);
  while (at.origin === issuer) {
    const page = await visit(at);
    // A page that does not redirect is the form for the login or for the consent.
    const prompt = /name="prompt" value="(\w+)"/.exec(page.body)?.[1] ?? "";
    const { next, body } = page.next ? page : await visit(at, { prompt, login: person, password: "any" });
    if (!next) throw new Error(`The login stopped at ${at.href}: ${body}`);
    at = next;
  }
  const code = at.searchParams.get("code") ?? "";
  const grant = { ...client, grant_type: "authorization_code", code, code_verifier: verifier };
  const { body } = await visit(new URL("/token", issuer), grant);
  const { id_token: token } = JSON.parse(body) as { id_token?: string };
  if (!token) throw new Error(`The issuer gave no token: ${at.search} ${body}`);
  return token;
}

/**
 * Starts an issuer with the clients `kubectl` and `another`.
 * @param people the groups of each person
 */
export async function startIssuer(people: Record<string, string[]>): Promise<Issuer> {
  const { default: Provider } = await import("oidc-provider");
  const authority = await newAuthority("issuer");
  const server = createServer(
    await issue(authority, { subject: "CN=login", usage: "serverAuth", names: ["127.0.0.1"] }),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const provider = new Provider(url, {
    clients: ["kubectl", "another"].map((id) => ({
      client_id: id,
      redirect_uris: [REDIRECT],
      token_endpoint_auth_method: "none",
    })),
    jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
    cookies: { keys: [randomBytes(16).toString("hex")] },
    ttl: { AccessToken: 3600, Grant: 3600, IdToken: 3600, Interaction: 3600, Session: 3600 },
    claims: { email: ["email", "email_verified"], groups: ["groups"] },
    // Otherwise those claims are only at the userinfo endpoint, which Kubernetes does not ask.
    conformIdTokenClaims: false,
    findAccount: (_context, sub) => ({
      accountId: sub,
      claims: () => ({ sub, email: `${sub}@example.com`, email_verified: true, groups: people[sub] ?? [] }),
    }),
  });
  const handle = provider.callback();
  server.on("request", (asked, reply) => void handle(asked, reply));
  return {
    url,
    ca: authority.cert,
    logIn: (person, clientId = "kubectl") => logIn(url, authority.cert, person, clientId),
    stop: () => server.close().closeAllConnections(),
  };
}
