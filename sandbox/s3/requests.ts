import type { IncomingMessage } from "node:http";
import { type Bucket, bucketOf, listing, objectOf, stored } from "./buckets";
import { S3Error } from "./errors";
import { keysIn, xml } from "./xml";

export interface Write {
  op: "put" | "delete";
  bucket: string;
  key: string;
}

export interface Reply {
  status?: number;
  headers?: Record<string, string>;
  body?: string | Buffer;
}

function locate(path: string): [bucket: string, key: string] {
  const [bucket = "", ...rest] = decodeURIComponent(path).replace(/^\//, "").split("/");
  return [bucket, rest.join("/")];
}

/** Answers a request in path style. */
export function answer(request: IncomingMessage, body: Buffer, buckets: Map<string, Bucket>, writes: Write[]): Reply {
  const { method, headers, url = "" } = request;
  const [path = "", search] = url.split("?");
  const query = new URLSearchParams(search);
  const [name, key] = locate(path);
  const bucket = bucketOf(buckets, name);
  const remove = (Key: string) => {
    bucket.delete(Key);
    writes.push({ op: "delete", bucket: name, key: Key });
    return { Key };
  };

  if (key === "") {
    if (method === "HEAD") return {};
    if (method === "GET" && query.has("location")) return { body: xml("LocationConstraint", "") };
    if (method === "GET" && (query.size === 0 || query.has("prefix") || query.has("list-type"))) {
      return { body: xml("ListBucketResult", { Name: name, ...listing(bucket, query) }) };
    }
    if (method !== "POST" || !query.has("delete")) throw new S3Error("NotImplemented");
    const deleted = keysIn(body.toString()).map(remove);
    return { body: xml("DeleteResult", { Deleted: body.includes("<Quiet>true") ? [] : deleted }) };
  }

  // Uploads in parts, tags, versions and the like.
  if ([...query.keys()].some((parameter) => parameter !== "x-id")) throw new S3Error("NotImplemented");
  if (method === "DELETE") {
    remove(key);
    return { status: 204 };
  }
  if (method === "GET" || method === "HEAD") {
    const { data, etag, modified, headers: own } = objectOf(bucket, key);
    const about = { "content-type": "binary/octet-stream", ...own, etag, "last-modified": modified.toUTCString() };
    const [range, from, to] = /^bytes=(\d+)-(\d+)?$/.exec(headers.range ?? "") ?? [];
    if (!range) return { headers: about, body: data };
    const part = data.subarray(Number(from), Number(to ?? data.length) + 1);
    const extent = `bytes ${from}-${Number(from) + part.length - 1}/${data.length}`;
    return { status: 206, headers: { ...about, "content-range": extent }, body: part };
  }
  if (method !== "PUT") throw new S3Error("NotImplemented");

  const [sourceBucket, sourceKey] = locate(String(headers["x-amz-copy-source"] ?? ""));
  const source = sourceBucket ? objectOf(bucketOf(buckets, sourceBucket), sourceKey) : undefined;
  const given = Object.entries(headers).filter(([header]) => /^(content-type$|x-amz-meta-)/.test(header));
  const kept = headers["x-amz-metadata-directive"] === "REPLACE" ? undefined : source?.headers;
  const object = stored(source?.data ?? body, kept ?? (Object.fromEntries(given) as Record<string, string>));
  bucket.set(key, object);
  writes.push({ op: "put", bucket: name, key });
  const result = source && { ETag: object.etag, LastModified: object.modified.toISOString() };
  return { headers: { etag: object.etag }, body: xml("CopyObjectResult", result) };
}
