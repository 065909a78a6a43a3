import { createHash } from "node:crypto";
import { S3Error } from "./errors";

export interface StoredObject {
  data: Buffer;
  etag: string;
  modified: Date;
  /** Its content type and `x-amz-meta-*` headers. */
  headers: Record<string, string>;
}

export type Bucket = Map<string, StoredObject>;

export function stored(data: Buffer, headers: StoredObject["headers"] = {}): StoredObject {
  return { data, headers, etag: `"${createHash("md5").update(data).digest("hex")}"`, modified: new Date() };
}

export function bucketOf(buckets: Map<string, Bucket>, name: string): Bucket {
  const bucket = buckets.get(name);
  if (!bucket) throw new S3Error("NoSuchBucket");
  return bucket;
}

export function objectOf(bucket: Bucket, key: string): StoredObject {
  const object = bucket.get(key);
  if (!object) throw new S3Error("NoSuchKey");
  return object;
}

export const keysOf = (bucket: Bucket, prefix = "") =>
  [...bucket.keys()].filter((key) => key.startsWith(prefix)).sort();

/** One page of ListObjects, in either version. */
export function listing(bucket: Bucket, query: URLSearchParams) {
  const [prefix, delimiter] = [query.get("prefix") ?? "", query.get("delimiter") ?? ""];
  const token = Buffer.from(query.get("continuation-token") ?? "", "hex").toString();
  const after = token || (query.get("start-after") ?? query.get("marker") ?? "");
  const limit = Math.min(Number(query.get("max-keys") ?? 1000), 1000);
  const encoded = query.get("encoding-type") === "url";
  const show = (text: string) => (encoded ? encodeURIComponent(text).replaceAll("%2F", "/") : text);

  const folderOf = (key: string) => {
    const end = delimiter ? key.indexOf(delimiter, prefix.length) : -1;
    return end < 0 ? undefined : key.slice(0, end + delimiter.length);
  };
  const entries = [...new Set(keysOf(bucket, prefix).map((key) => folderOf(key) ?? key))].filter((key) => key > after);
  const page = entries.slice(0, limit);
  const last = entries.length > limit ? page.at(-1) : undefined;
  return {
    Prefix: show(prefix),
    EncodingType: encoded ? "url" : undefined,
    KeyCount: page.length,
    MaxKeys: limit,
    IsTruncated: last !== undefined,
    ...(query.get("list-type") === "2"
      ? { NextContinuationToken: last && Buffer.from(last).toString("hex") }
      : { NextMarker: last && show(last) }),
    Contents: page
      .filter((key) => !folderOf(key))
      .map((key) => {
        const { data, etag, modified } = objectOf(bucket, key);
        return { Key: show(key), LastModified: modified.toISOString(), ETag: etag, Size: data.length };
      }),
    CommonPrefixes: page.filter(folderOf).map((key) => ({ Prefix: show(key) })),
  };
}
