/** Requests to the site. Each verifies the certificate, since one of them carries the admin's password. */
import { request } from "node:https";
import { isIP, type LookupFunction } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { TLSSocket } from "node:tls";

const ANSWER_SECONDS = 20;
/** The edge gives back one login every six seconds. */
const LIMITED = { tries: 4, seconds: 6, longestSeconds: 15 };

export interface Site {
  url: string;
  /** Where to connect, whatever DNS says of the URL's name. */
  address?: string;
  /** The certificates to trust. Left out, the public authorities'. */
  ca?: string[];
  signal: AbortSignal;
}

export interface Answer {
  status: number;
  body: string;
  retryAfter: number;
  /** The day on which the certificate ends. */
  validUntil: string;
}

/** The site answered, but with a certificate that does not verify. */
export class Untrusted extends Error {}

function askOnce({ url, address, ca, signal }: Site, path: string, json?: object): Promise<Answer> {
  const post = json && { method: "POST", headers: { "Content-Type": "application/json" } };
  // With no agent, there is no resumed session, which would show no certificate.
  const options = { ...post, ca, allowPartialTrustChain: true, rejectUnauthorized: true, agent: false, signal };
  const lookup: LookupFunction | undefined = address
    ? (_name, { all }, found) => found(null, all ? [{ address, family: isIP(address) }] : address, isIP(address))
    : undefined;
  return new Promise((resolve, reject) => {
    const sent = request(new URL(path, url), { ...options, lookup, timeout: ANSWER_SECONDS * 1000 }, (response) => {
      const { socket, statusCode: status = 0, headers } = response;
      const end = socket instanceof TLSSocket ? socket.getPeerCertificate().valid_to : "";
      const validUntil = new Date(end).toISOString().slice(0, 10);
      const retryAfter = Number(headers["retry-after"] ?? LIMITED.seconds);
      text(response).then((body) => resolve({ status, body, retryAfter, validUntil }), reject);
    });
    sent.on("timeout", () => sent.destroy(new Error(`no answer in ${ANSWER_SECONDS} s`)));
    sent.on("error", (error: NodeJS.ErrnoException) => {
      const isUntrusted = sent.socket instanceof TLSSocket && Boolean(sent.socket.authorizationError);
      // A name with several addresses fails with an empty message.
      reject(isUntrusted ? new Untrusted(error.message) : new Error(error.message || error.code));
    });
    sent.end(json && JSON.stringify(json));
  });
}

/** A GET, or a POST of `json`. It waits its turn at the limit on logins. */
export async function ask(site: Site, path: string, json?: object): Promise<Answer> {
  for (let tries = 1; ; tries++) {
    const answer = await askOnce(site, path, json);
    if (answer.status !== 429 || tries === LIMITED.tries) return answer;
    const seconds = answer.retryAfter <= LIMITED.longestSeconds ? answer.retryAfter : LIMITED.longestSeconds;
    await sleep(seconds * 1000, undefined, { signal: site.signal });
  }
}
