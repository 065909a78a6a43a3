import { createHash, createHmac } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { S3Error } from "./errors";

/** The secret keys of each access key. */
export type Accounts = Map<string, Set<string>>;

const authorization = /^AWS4-HMAC-SHA256 Credential=(.+)\/(\d{8}\/.+?), ?SignedHeaders=(.+?), ?Signature=(\w+)$/;

const sha256 = (data: string | Buffer) => createHash("sha256").update(data).digest("hex");
const hmac = (key: string | Buffer, text: string) => createHmac("sha256", key).update(text).digest();

function canonicalQuery(query: string): string {
  const pairs = query.split("&").flatMap((pair) => (pair === "" ? [] : [pair.split("=")]));
  return pairs
    .sort(([a = ""], [b = ""]) => (a < b ? -1 : Number(a > b)))
    .map(([name, value = ""]) => `${name}=${value}`)
    .join("&");
}

/** How mc uploads over plain HTTP. Each chunk is `SIZE;chunk-signature=...`, a line end, its data and another line end. */
const SIGNED_CHUNKS = "STREAMING-AWS4-HMAC-SHA256-PAYLOAD";

/** The chunks' own signatures are not checked. */
function unchunk(body: Buffer): Buffer {
  const chunks = [];
  for (let at = 0; at < body.length;) {
    const start = body.indexOf("\r\n", at) + 2;
    const size = parseInt(body.toString("latin1", at, start), 16);
    if (!(size >= 0)) throw new S3Error("InvalidRequest");
    chunks.push(body.subarray(start, start + size));
    at = start + size + 2;
  }
  return Buffer.concat(chunks);
}

/** Returns the request's content, and throws unless a known account has signed its headers. */
export function authenticate({ method, url = "", headers }: IncomingMessage, body: Buffer, accounts: Accounts): Buffer {
  const [, accessKey, scope = "", signed = "", signature] = authorization.exec(headers.authorization ?? "") ?? [];
  if (accessKey === undefined) throw new S3Error("AccessDenied");
  const secrets = accounts.get(accessKey);
  if (!secrets) throw new S3Error("InvalidAccessKeyId");

  const [path, query = ""] = url.split("?");
  const payload = String(headers["x-amz-content-sha256"] ?? sha256(body));
  const lines = signed.split(";").map((name) => `${name}:${String(headers[name]).replace(/ +/g, " ")}\n`);
  const request = [method, path, canonicalQuery(query), lines.join(""), signed, payload].join("\n");
  const text = ["AWS4-HMAC-SHA256", headers["x-amz-date"], scope, sha256(request)].join("\n");
  const signs = (secret: string) =>
    [...scope.split("/"), text].reduce(hmac, Buffer.from(`AWS4${secret}`)).toString("hex") === signature;
  if (![...secrets].some(signs)) throw new S3Error("SignatureDoesNotMatch");

  if (payload === SIGNED_CHUNKS) return unchunk(body);
  if (payload.startsWith("STREAMING-")) throw new S3Error("NotImplemented");
  if (payload !== "UNSIGNED-PAYLOAD" && payload !== sha256(body)) throw new S3Error("XAmzContentSHA256Mismatch");
  return body;
}
