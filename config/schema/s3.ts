/** Where a bucket is, and the keys to it. */
import { Refusal, scalar, word } from "../values";
import { isLoopback } from "../values/loopback";
import { credential } from "./secrets";

export interface Bucket {
  endpoint: string;
  bucket: string;
  region: string;
  accessKey: string;
  secretKey: string;
}

/**
 * Matches a host name that begins with a bucket's name, at the providers whose host names we know. Elsewhere we cannot
 * tell, since a server may have the same name as its bucket.
 */
const BUCKET_HOST = new RegExp(
  `^(.+?)\\.(${[
    String.raw`\w+\.your-objectstorage\.com`,
    String.raw`s3(\.dualstack)?([.-][\w-]+)?\.amazonaws\.com`,
    String.raw`s3\.[\w-]+\.(backblazeb2\.com|wasabisys\.com|scw\.cloud)`,
    String.raw`\w+\.digitaloceanspaces\.com`,
  ].join("|")})$`,
);

const endpoint = scalar("but must be an address such as https://fsn1.your-objectstorage.com", (text) => {
  if (text.includes("@")) return new Refusal("but may hold only a host; the keys go in accessKey and secretKey");
  const url = URL.parse(text.includes("://") ? text : `https://${text}`);
  if (!url || !/^https?:\/\/[\w.:[\]-]+$/.test(url.origin)) return undefined;
  const [, bucket, server] = BUCKET_HOST.exec(url.hostname) ?? [];
  if (bucket && server) {
    return new Refusal(
      `which is the host of the bucket ${bucket} and not of the server; use ${url.protocol}//${server}`,
    );
  }
  return url.href === `${url.origin}/` ? url.origin : new Refusal(`but may hold only a host; use ${url.origin}`);
});

export const BUCKET_KEYS = {
  endpoint: endpoint.describe("The S3 server's address, such as https://fsn1.your-objectstorage.com."),
  bucket: word(
    /^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$/,
    "but must be a bucket name of 3 to 63 letters, digits and .-",
  ).describe("The name of a bucket that exists."),
  region: word(/^[a-z0-9-]+$/, "but must be a region such as fsn1").describe(
    "The region that requests are signed for.",
  ),
  accessKey: credential(3).describe("The S3 access key."),
  secretKey: credential(8).describe("The S3 secret key. Set it with --secret."),
};

/** Hetzner's and Amazon's host names hold the region. Most other servers accept any region. */
export function regionOf(address: string): string {
  const named = /^(?:(\w+)\.your-objectstorage\.com|s3[.-]([\w-]+)\.amazonaws\.com)$/.exec(new URL(address).hostname);
  return named?.[1] ?? named?.[2] ?? "us-east-1";
}

/**
 * The address at which this machine reaches a bucket. CLAWFLEET_S3_ENDPOINT overrides it where this machine takes
 * another way to remote buckets than the cluster does.
 */
export function endpointFromHere(address: string): URL {
  const url = new URL(address);
  const { CLAWFLEET_S3_ENDPOINT: other } = process.env;
  return other && !isLoopback(url) ? new URL(other) : url;
}
