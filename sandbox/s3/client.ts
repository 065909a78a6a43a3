// How the simulated Longhorn and k3s reach a bucket.
import { buffer } from "node:stream/consumers";
import { isLoopback } from "../../config/values/loopback";
import { messageOf } from "../system/log";

export interface BucketAccess {
  /** A URL. */
  endpoint: string;
  region: string;
  bucket: string;
  accessKey: string;
  secretKey: string;
}

export interface RemoteBucket {
  list(prefix: string): Promise<string[]>;
  get(key: string): Promise<Buffer>;
  put(key: string, data: string | Buffer): Promise<void>;
  remove(key: string): Promise<void>;
}

export type OpenBucket = (access: BucketAccess) => RemoteBucket;

/** Dials an endpoint on loopback as it is, and the sandbox's S3 in place of any other. */
export function bucketsBehind(sandboxEndpoint: string | undefined): OpenBucket {
  return ({ endpoint, region, bucket, accessKey, secretKey }) => {
    if (!/^https?:\/\//.test(endpoint) || !URL.canParse(endpoint)) throw new Error(`"${endpoint}" is not a URL`);
    const chosen = isLoopback(new URL(endpoint)) ? endpoint : sandboxEndpoint;
    if (!chosen) throw new Error(`${endpoint} cannot be reached`);
    if (!accessKey || !secretKey) throw new Error("the access key or the secret key is missing");

    const { protocol, hostname, port } = new URL(chosen);
    // Loaded late, because most sandboxes never need it.
    // eslint-disable-next-line @typescript-eslint/no-require-imports
    const { Client } = require("minio") as typeof import("minio");
    const address = { endPoint: hostname.replace(/[[\]]/g, ""), port: Number(port), useSSL: protocol === "https:" };
    const client = new Client({ ...address, region, accessKey, secretKey, pathStyle: true });

    const explain = (key: string) => (error: unknown) => {
      throw new Error(`s3://${bucket}/${key}: ${(error as { code?: string }).code ?? "error"}: ${messageOf(error)}`);
    };
    return {
      list: (prefix) =>
        client
          .listObjectsV2(bucket, prefix, true)
          .toArray()
          .then((items: { name: string }[]) => items.map(({ name }) => name), explain(prefix)),
      get: (key) => client.getObject(bucket, key).then(buffer, explain(key)),
      put: (key, data) => client.putObject(bucket, key, Buffer.from(data)).then(() => undefined, explain(key)),
      remove: (key) => client.removeObject(bucket, key).catch(explain(key)),
    };
  };
}
