/** The few S3 calls that backups need, with errors that name the key to mend. */
import http from "node:http";
import https from "node:https";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import type { BucketItem, Client } from "minio";
import { endpointFromHere, type Bucket } from "../../config/schema/s3";
import { PermanentError } from "../base/wait";

const SILENCE_SECONDS = 30;
const AT_ONCE = 16;

export interface Entry {
  key: string;
  bytes: number;
  time: string;
}

/** Runs `work` on every item, a few at a time. */
export async function inParallel<T, R>(items: T[], work: (item: T) => Promise<R>): Promise<R[]> {
  // Each result is wrapped in an object, since a stream would end at a null.
  const boxed = async (item: T) => ({ result: await work(item) });
  const all = (await Readable.from(items).map(boxed, { concurrency: AT_ONCE }).toArray()) as { result: R }[];
  return all.map(({ result }) => result);
}

/** A transport with a timeout. Without one, the client would wait for ever on a server that has gone quiet. */
function impatient(secure: boolean) {
  const request = (options: http.RequestOptions, answer: (response: http.IncomingMessage) => void) => {
    const sent = (secure ? https : http).request({ ...options, timeout: SILENCE_SECONDS * 1000 }, answer);
    return sent.on("timeout", () => sent.destroy(new Error(`no answer in ${SILENCE_SECONDS} s`)));
  };
  return { request: request as typeof http.request };
}

const codeOf = (error: unknown): unknown => (error instanceof Error ? Reflect.get(error, "code") : undefined);

export class BucketClient {
  private constructor(
    private readonly client: Client,
    readonly settings: Bucket,
    private readonly section: string,
  ) {}

  /** @param section the config key that `settings` came from */
  static async open(settings: Bucket, section = "backups"): Promise<BucketClient> {
    // The library is imported only here, since it is slow to load and previews never need it.
    const { Client } = await import("minio");
    const { hostname, port, protocol } = endpointFromHere(settings.endpoint);
    const { accessKey, secretKey, region } = settings;
    const useSSL = protocol === "https:";
    const where = { endPoint: hostname.replace(/^\[|]$/g, ""), port: Number(port), useSSL, pathStyle: true, region };
    const client = new Client({ ...where, accessKey, secretKey, transport: impatient(useSSL) });
    return new BucketClient(client, settings, section);
  }

  private explain(action: string, error: unknown): Error {
    const { section, settings } = this;
    const { endpoint, bucket, region } = settings;
    const said = error instanceof Error ? error.message || String(codeOf(error)) : String(error);
    const wrongRegion = `${section}.region is "${region}", but ${endpoint} says: ${said}; correct it`;
    const known: Record<string, string> = {
      InvalidAccessKeyId: `${section}.accessKey is unknown to ${endpoint}; set a key that exists there`,
      SignatureDoesNotMatch: `${section}.secretKey does not go with ${section}.accessKey at ${endpoint}; set it again`,
      NoSuchBucket: `${section}.bucket is "${bucket}", but ${endpoint} has no such bucket; create it, or correct the name`,
      AccessDenied: `${section}.accessKey may not ${action} in the bucket "${bucket}"; allow it, or use another key`,
      AuthorizationHeaderMalformed: wrongRegion,
      PermanentRedirect: wrongRegion,
    };
    const reason = known[String(codeOf(error))];
    if (reason) return new PermanentError(`${reason}.`);
    return new Error(
      `Could not ${action} in the bucket "${bucket}" at ${endpoint} (${said}); check ${section}.endpoint.`,
    );
  }

  private async attempt<T>(action: string, call: (bucket: string) => Promise<T>): Promise<T> {
    try {
      return await call(this.settings.bucket);
    } catch (error) {
      throw this.explain(action, error);
    }
  }

  /** Lists what is directly in a folder, or with `deep` every file below it. "" is the top of the bucket. */
  async list(folder: string, { deep = false } = {}): Promise<{ files: Entry[]; folders: string[] }> {
    const items = await this.attempt(
      `list ${folder}/`,
      (bucket) => this.client.listObjectsV2(bucket, folder && `${folder}/`, deep).toArray() as Promise<BucketItem[]>,
    );
    return {
      files: items.flatMap((item) =>
        item.name ? [{ key: item.name, bytes: item.size, time: item.lastModified.toISOString() }] : [],
      ),
      folders: items.flatMap(({ prefix }) => (prefix ? [prefix.slice(0, -1)] : [])),
    };
  }

  /** Returns undefined if there is no such object. */
  read(key: string): Promise<Buffer | undefined> {
    return this.attempt(`read ${key}`, (bucket) =>
      this.client.getObject(bucket, key).then(buffer, (error: unknown) => {
        if (codeOf(error) === "NoSuchKey") return undefined;
        throw error;
      }),
    );
  }

  /** Returns undefined if there is no such object, or if it is not JSON. */
  async readJson(key: string): Promise<unknown> {
    const text = (await this.read(key))?.toString();
    try {
      return JSON.parse(text ?? "");
    } catch {
      return undefined;
    }
  }

  async write(key: string, content: Buffer | string): Promise<void> {
    await this.attempt(`write ${key}`, (bucket) => this.client.putObject(bucket, key, content));
  }

  remove(key: string): Promise<void> {
    return this.attempt(`delete ${key}`, (bucket) => this.client.removeObject(bucket, key));
  }

  /** @returns whether the source had the object */
  async copy(source: BucketClient, from: string, to: string): Promise<boolean> {
    const { endpoint, bucket } = source.settings;
    if (endpoint === this.settings.endpoint) {
      // If the server can make the copy itself, the data does not pass through this machine.
      const copied = this.client.copyObject(this.settings.bucket, to, `/${bucket}/${from}`);
      if (await copied.then(Boolean, () => false)) return true;
    }
    const content = await source.read(from);
    if (content) await this.write(to, content);
    return content !== undefined;
  }
}
