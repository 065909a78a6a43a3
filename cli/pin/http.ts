/** GET with the retries and redirects that public registries need. */
import { setTimeout as sleep } from "node:timers/promises";
import type { z } from "zod";
import { isSafe } from "./mirrors";

const TRIES = 3;
const MAX_REDIRECTS = 5;
const MAX_WAIT_SECONDS = 30;
const TIMEOUT_SECONDS = 30;

/** Why something cannot be had. Its message completes the sentence "KEY is VALUE, but ...". */
export class Unavailable extends Error {}

export interface Reply {
  status: number;
  headers: Headers;
  body: Buffer;
  /** The host that answered. */
  host: string;
}

async function send(url: URL, headers: Record<string, string>): Promise<Reply> {
  if (!isSafe(url)) throw new Unavailable(`the request was sent on to ${url.origin}, which is not https; use a mirror`);
  try {
    const response = await fetch(url, {
      headers,
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_SECONDS * 1000),
    });
    const body = Buffer.from(await response.arrayBuffer());
    return { status: response.status, headers: response.headers, body, host: url.host };
  } catch (error) {
    const { message, cause } = error as Error & { cause?: NodeJS.ErrnoException };
    const reason = cause?.code ?? cause?.message ?? message;
    throw new Unavailable(`${url.host} does not answer (${reason}); check your connection, or use --mirror`);
  }
}

async function follow(url: URL, headers: Record<string, string>, hops = 0): Promise<Reply> {
  const reply = await send(url, headers);
  const location = reply.headers.get("location");
  if (reply.status < 300 || reply.status >= 400 || !location) return reply;
  if (hops === MAX_REDIRECTS) throw new Unavailable(`${url.host} redirects without end; try again, or use --mirror`);
  const next = new URL(location, url);
  // Blobs lie in object stores, which refuse a registry's token.
  const kept = Object.entries(headers).filter(([name]) => name !== "authorization" || next.origin === url.origin);
  return follow(next, Object.fromEntries(kept), hops + 1);
}

/** Retry-After holds seconds or a date. */
function secondsToWait({ headers }: Reply): number | undefined {
  const text = headers.get("retry-after") ?? "";
  const seconds = /^\d+$/.test(text) ? Number(text) : Math.ceil((Date.parse(text) - Date.now()) / 1000);
  return Number.isNaN(seconds) ? undefined : Math.max(0, seconds);
}

/** Retries on HTTP 429 and 5xx, and throws if they last. Any other answer is returned. */
export async function get(url: URL, headers: Record<string, string> = {}): Promise<Reply> {
  for (let attempt = 1; ; attempt++) {
    const reply = await follow(url, headers);
    const { status, host } = reply;
    if (status !== 429 && status < 500) return reply;
    const asked = secondsToWait(reply);
    if (attempt === TRIES || (asked ?? 0) > MAX_WAIT_SECONDS) {
      const what = status === 429 ? "limits the rate of requests" : "is failing";
      const when = asked ? `in ${asked} seconds` : "later";
      throw new Unavailable(`${host} ${what} (HTTP ${status}); try again ${when}, or use --mirror`);
    }
    await sleep((asked ?? attempt) * 1000);
  }
}

/** The JSON in a reply. */
export function read<T>(schema: z.ZodType<T>, { body, host }: Reply, what: string): T {
  try {
    return schema.parse(JSON.parse(body.toString()));
  } catch {
    throw new Unavailable(`what ${host} sent is not ${what}; check the name, and any mirror or proxy`);
  }
}
