/** A real S3 server on loopback, and a relay in front of it that can spoil requests. */
import { once } from "node:events";
import { createServer, request, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { Client } from "minio";
import { startProcess } from "../../../../sandbox/system/process";
import { freePort, install, scratchDirectory, until } from "./servers";

export interface S3 {
  url: string;
  accessKey: string;
  secretKey: string;
  /** Exists, and is empty at first. */
  bucket: string;
  client: Client;
  /** The names of the objects under a prefix, without it, sorted. */
  list(prefix: string): Promise<string[]>;
  read(key: string): Promise<Buffer>;
  write(key: string, content: Buffer | string): Promise<void>;
  stop(): Promise<void>;
}

export async function startS3({
  accessKey = "backups",
  secretKey = "backups-secret",
  bucket = "claw",
} = {}): Promise<S3> {
  const [packages, port, home] = [await install("minio"), await freePort(), scratchDirectory()];
  const url = `http://127.0.0.1:${port}`;
  const keys = { MINIO_ROOT_USER: accessKey, MINIO_ROOT_PASSWORD: secretKey };
  const args = ["server", "--address", `127.0.0.1:${port}`, path.join(home, "data")];
  const server = startProcess(path.join(packages, "minio"), args, {
    env: { ...keys, HOME: home, MINIO_BROWSER: "off", MINIO_UPDATE: "off" },
    logFile: path.join(home, "log"),
  });
  await until("the S3 server was ready", async () => {
    const reply = await fetch(`${url}/minio/health/cluster`).catch(() => undefined);
    await reply?.arrayBuffer();
    return reply?.ok ?? false;
  });
  const client = new Client({ endPoint: "127.0.0.1", port, useSSL: false, accessKey, secretKey });
  await client.makeBucket(bucket);
  return {
    url,
    accessKey,
    secretKey,
    bucket,
    client,
    async list(prefix) {
      const objects = (await client.listObjectsV2(bucket, prefix, true).toArray()) as { name: string }[];
      return objects.map(({ name }) => name.slice(prefix.length)).sort();
    },
    read: async (key) => buffer(await client.getObject(bucket, key)),
    async write(key, content) {
      await client.putObject(bucket, key, content);
    },
    stop: () => server.stop(),
  };
}

export interface Relay {
  url: string;
  /** Each as method and path. */
  requests: string[];
  stop(): void;
}

export interface Faults {
  /** Answered with Access Denied. */
  refuse?: RegExp;
  /** The server gets half of the request's body, and the client no answer. */
  cut?: RegExp;
  /** Runs when the server has answered, before the client hears it. */
  after?: (line: string) => Promise<void>;
}

export async function startRelay(s3: S3, { refuse, cut, after }: Faults = {}): Promise<Relay> {
  const requests: string[] = [];
  const server = createServer((incoming, reply) => {
    const { method = "", url = "", headers } = incoming;
    const line = `${method} ${url}`;
    requests.push(line);
    const relay = async () => {
      const body = await buffer(incoming);
      if (refuse?.test(line)) {
        reply.writeHead(403).end("<Error><Code>AccessDenied</Code><Message>Access Denied.</Message></Error>");
        return;
      }
      const onward = request(`${s3.url}${url}`, { method, headers, agent: false });
      if (cut?.test(line)) onward.write(body.subarray(0, body.length / 2), () => onward.destroy());
      else onward.end(body);
      const [answer] = (await once(onward, "response")) as [IncomingMessage];
      const content = await buffer(answer);
      await after?.(line);
      reply.writeHead(answer.statusCode ?? 502, answer.headers).end(content);
    };
    relay().catch(() => reply.destroy());
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    stop: () => server.close().closeAllConnections(),
  };
}
