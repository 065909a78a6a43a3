/** Tries the site as a visitor would. */
import { z } from "zod";
import { fromJson } from "../../config/values";
import { describeError } from "../../operations/base/wait";
import { failed, named, passed, unchecked, type Check, type Outcome } from "./check";
import { domainOf, hostOf, isForwarded } from "./domain";
import type { Stack } from "./stack";
import { ask, Untrusted, type Answer, type Site } from "./web";

type Settings = Pick<Stack, "url" | "addresses" | "webCa" | "adminPassword" | "hasAllowList" | "openRegistration">;

const LOGIN = "/api/v1/auth/login";
const REGISTER = "/api/v1/auth/register";
const PUBLISHED_PASSWORD = "admin123";
const LIMITED = unchecked("The limit on logins from this address did not clear; try again in a minute.");
const tokens = z.object({ data: z.object({ access_token: z.string().min(1) }) });

type Signer = "public" | "stack" | "unknown";

export function judgeCertificate(url: string, signer: Signer, validUntil: string): Outcome {
  const host = hostOf(url);
  const valid = `It is valid for ${host} until ${validUntil}`;
  if (signer === "public") return passed(`${valid}, and this machine trusts its authority.`);
  if (signer === "unknown")
    return unchecked(`${valid}, but this machine does not know its authority; name that in NODE_EXTRA_CA_CERTS.`);
  if (!domainOf(url)) return passed(`${valid}, and signed by the stack's own CA.`);
  return failed(
    `Browsers warn of it, since Let's Encrypt has not issued one for ${host} yet; ` +
      "see `kubectl -n clawfleet-edge describe certificate`.",
  );
}

/** The front page, under the first kind of trust that its certificate earns. */
async function visit({ url, addresses: [address], webCa }: Settings, held: string[], signal: AbortSignal) {
  const trusts: [Signer, string[] | undefined][] = [
    ["public", undefined],
    ["stack", [webCa]],
    ["unknown", [webCa, ...held]],
  ];
  let refusal: unknown;
  for (const [signer, ca] of trusts) {
    const site = { url, address, ca, signal };
    try {
      return { site, signer, page: await ask(site, "/") };
    } catch (error) {
      if (!(error instanceof Untrusted)) throw error;
      refusal = error;
    }
  }
  throw refusal;
}

function said({ status, body }: Answer): string {
  const error = z.object({ error: z.string() }).safeParse(fromJson(body)).data?.error;
  return error ? `${status} (${error.slice(0, 200)})` : String(status);
}

function judgeLogin(answer: Answer): Outcome {
  if (answer.status === 200 && tokens.safeParse(fromJson(answer.body)).success)
    return passed("The admin logs in with the generated password.");
  if (answer.status === 401)
    return unchecked("The app refuses the generated password, as it does once the admin has chosen another.");
  return failed(`The admin's login gets ${said(answer)}, and no token.`);
}

function judgePublished(answer: Answer): Outcome {
  if (answer.status === 401) return passed(`The app refuses ${PUBLISHED_PASSWORD}.`);
  if (answer.status === 200) return failed(`Anyone can log in as admin with ${PUBLISHED_PASSWORD}; change it now.`);
  return unchecked(`The app answers ${said(answer)}, which says nothing of the password.`);
}

function judgeRegistration(answer: Answer): Outcome {
  if (answer.status === 403) return passed("The edge refuses it.");
  if (answer.status < 300 || answer.status === 400)
    return failed(`It reaches the app, which answers ${said(answer)}, though app.openRegistration is not set.`);
  return failed(`It gets ${said(answer)}, and not the edge's refusal.`);
}

async function tryAccounts(site: Site, { adminPassword, openRegistration }: Settings) {
  const post = (path: string, json: object, judge: (answer: Answer) => Outcome): Promise<Outcome> =>
    ask(site, path, json).then(
      (answer) => (answer.status === 429 ? LIMITED : judge(answer)),
      (error: unknown) => failed(`${path} fails: ${describeError(error)}.`),
    );
  return {
    login: await post(LOGIN, { username: "admin", password: adminPassword }, judgeLogin),
    "default password refused": await post(LOGIN, { username: "admin", password: PUBLISHED_PASSWORD }, judgePublished),
    // With no name in it, the request makes no user even if it gets through.
    "registration refused": openRegistration
      ? unchecked("app.openRegistration lets anyone register.")
      : await post(REGISTER, {}, judgeRegistration),
  };
}

function withoutAccounts(site: Outcome, certificate: Outcome, why: string): Check[] {
  const not = unchecked(why);
  return named({ site, certificate, login: not, "default password refused": not, "registration refused": not });
}

function unvisited(url: string, error: unknown): Check[] {
  const reason = describeError(error);
  if (error instanceof Untrusted) {
    const why = "No request goes to a site whose certificate does not verify.";
    return withoutAccounts(unchecked(why), failed(`It does not verify for ${hostOf(url)}: ${reason}.`), why);
  }
  const why = "The site does not answer.";
  const site = isForwarded(url)
    ? unchecked(`The stack has no address, and nothing answers at ${url}; start \`kubectl port-forward\` first.`)
    : failed(`${url} does not answer: ${reason}.`);
  return withoutAccounts(site, unchecked(why), why);
}

/** @param held the certificates in the edge's Secrets, by which one of a private authority is known to be the stack's */
export async function checkSite(stack: Settings, held: string[], signal: AbortSignal): Promise<Check[]> {
  const { url } = stack;
  let visited;
  try {
    visited = await visit(stack, held, signal);
  } catch (error) {
    return unvisited(url, error);
  }
  const { site, signer, page } = visited;
  const certificate = judgeCertificate(url, signer, page.validUntil);
  if (page.status === 403) {
    const why = "access.webCidrs shuts this machine out.";
    if (stack.hasAllowList) return withoutAccounts(unchecked(why), certificate, why);
    const refused = failed(`${url} answers 403, though access.webCidrs is not set.`);
    return withoutAccounts(refused, certificate, "The site refuses this machine altogether.");
  }
  const front = page.status === 200 ? passed(`${url} answers.`) : failed(`${url} answers ${said(page)}.`);
  return named({ site: front, certificate, ...(await tryAccounts(site, stack)) });
}
