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

/** Throws unless a known account has signed the request, in its headers. */
export function authenticate({ method, url = "", headers }: IncomingMessage, body: Buffer, accounts: Accounts): void {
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

  if (payload.startsWith("STREAMING-")) throw new S3Error("NotImplemented");
  if (payload !== "UNSIGNED-PAYLOAD" && payload !== sha256(body)) throw new S3Error("XAmzContentSHA256Mismatch");
}
