import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { type Bucket, bucketOf, keysOf, stored } from "./buckets";
import { S3Error } from "./errors";
import { answer, type Reply, type Write } from "./requests";
import { type Accounts, authenticate } from "./signature";
import { xml } from "./xml";

/** An S3 server in memory. Every account may use every bucket, in any region. */
export interface S3 {
  /** `http://127.0.0.1:PORT`, for requests in path style. */
  endpoint: string;
  /** What clients have changed, in order. */
  writes: Write[];
  /** An access key that exists already gains a second secret key. */
  addAccount(accessKey: string, secretKey: string): void;
  removeAccount(accessKey: string): void;
  /** A bucket that exists already keeps its objects. */
  addBucket(name: string): void;
  removeBucket(name: string): void;
  keys(bucket: string, prefix?: string): string[];
  read(bucket: string, key: string): Buffer | undefined;
  write(bucket: string, key: string, data: string | Buffer): void;
  remove(bucket: string, key: string): void;
  stop(): Promise<void>;
}

export async function startS3(): Promise<S3> {
  const accounts: Accounts = new Map();
  const buckets = new Map<string, Bucket>();
  const writes: Write[] = [];

  async function replyTo(request: IncomingMessage): Promise<Reply> {
    try {
      const body = authenticate(request, await buffer(request), accounts);
      return answer(request, body, buckets, writes);
    } catch (error) {
      const { status, code, message } = error instanceof S3Error ? error : new S3Error("InvalidRequest");
      return { status, body: xml("Error", { Code: code, Message: message }) };
    }
  }

  const server = createServer((request, response) => {
    void replyTo(request).then(({ status = 200, headers, body = "" }) => {
      // A reply to HEAD has no body, so that the client learns only the status, as from a real server.
      const length = Buffer.byteLength(body);
      response.writeHead(status, { "content-type": "application/xml", "content-length": length, ...headers }).end(body);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    writes,
    addAccount: (key, secret) => void accounts.set(key, new Set(accounts.get(key)).add(secret)),
    removeAccount: (key) => void accounts.delete(key),
    addBucket: (name) => void buckets.set(name, new Map(buckets.get(name))),
    removeBucket: (name) => void buckets.delete(name),
    keys: (bucket, prefix) => keysOf(bucketOf(buckets, bucket), prefix),
    read: (bucket, key) => bucketOf(buckets, bucket).get(key)?.data,
    write: (bucket, key, data) => void bucketOf(buckets, bucket).set(key, stored(Buffer.from(data))),
    remove: (bucket, key) => void bucketOf(buckets, bucket).delete(key),
    async stop() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}
