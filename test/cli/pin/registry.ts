/** A registry, its token service, its blob store and k3s's downloads, on loopback. */
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { DEFAULT_IMAGES, DEFAULT_K3S, UPSTREAM_DESKTOPS } from "../../../config/schema/release";

export const sha256 = (text: string): string => createHash("sha256").update(text).digest("hex");

const TYPES = {
  oci: ["application/vnd.oci.image.index.v1+json", "application/vnd.oci.image.manifest.v1+json"],
  docker: [
    "application/vnd.docker.distribution.manifest.list.v2+json",
    "application/vnd.docker.distribution.manifest.v2+json",
  ],
} as const;

const GUARDED = /clawmanager|redis/;

export interface Answer {
  status: number;
  headers?: Record<string, string>;
  body?: string;
}

interface Build {
  architectures?: string[];
  format?: keyof typeof TYPES;
  /** A manifest of the first architecture, with no index. */
  single?: boolean;
}

async function listen(answer: (request: IncomingMessage) => Answer): Promise<{ server: Server; url: string }> {
  const server = createServer((request, response) => {
    const { status, headers, body } = answer(request);
    response.writeHead(status, headers).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { server, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

export class Registry {
  url = "";
  /** By `host/repository/manifests/id`, `host/repository/blobs/id`, or the path of a download. */
  readonly content = new Map<string, Answer>();
  readonly privateRepositories = new Set<string>();
  /** Answers that come once each, ahead of the content under the same key. */
  readonly mishaps = new Map<string, Answer[]>();
  private blobStore = "";
  private servers: Server[] = [];
  private builds = 0;

  /** It holds the default release. */
  static async start(): Promise<Registry> {
    const registry = new Registry();
    const [front, store] = await Promise.all([
      listen((request) => registry.answer(request)),
      listen(({ url = "", headers }) => (headers.authorization ? { status: 400 } : registry.find(url.slice(1)))),
    ]);
    [registry.url, registry.blobStore, registry.servers] = [front.url, store.url, [front.server, store.server]];
    registry.reset();
    return registry;
  }

  get mirrors(): Map<string, string> {
    return new Map([["*", this.url]]);
  }

  reset(): void {
    for (const collection of [this.content, this.privateRepositories, this.mishaps]) collection.clear();
    for (const image of Object.values({ ...DEFAULT_IMAGES, ...UPSTREAM_DESKTOPS })) this.push(image);
    this.releaseK3s(DEFAULT_K3S);
  }

  stop(): void {
    for (const server of this.servers) server.close().closeAllConnections();
  }

  /** Publishes a new build under `host/repository:tag`, and returns its digest. */
  push(image: string, { architectures = ["amd64", "arm64"], format = "oci", single }: Build = {}): string {
    const repository = image.replace(/:[^:]+$/, "");
    const [indexType, manifestType] = TYPES[format];
    const store = (kind: string, document: { mediaType?: string }) => {
      const body = JSON.stringify({ ...document, build: ++this.builds }, null, 3);
      const digest = `sha256:${sha256(body)}`;
      const headers = { "content-type": document.mediaType ?? "*/*", "docker-content-digest": digest };
      this.content.set(`${repository}/${kind}/${digest}`, { status: 200, headers, body });
      return digest;
    };
    const manifests = architectures.map((architecture) => {
      const platform = { os: "linux", architecture };
      const config = { digest: store("blobs", { ...platform, mediaType: undefined }) };
      const manifest = { mediaType: manifestType, config };
      return { digest: store("manifests", manifest), platform };
    });
    const index = { mediaType: indexType, manifests };
    const digest = (single ? manifests[0]?.digest : undefined) ?? store("manifests", index);
    this.content.set(keyOf(image), this.find(`${repository}/manifests/${digest}`));
    return digest;
  }

  releaseK3s(version: string): void {
    for (const [architecture, binary] of Object.entries({ amd64: "k3s", arm64: "k3s-arm64" })) {
      const lines = [`${binary}-airgap-images.tar`, binary].map((asset) => `${sha256(version + asset)}  ${asset}\n`);
      const path = `/k3s-io/k3s/releases/download/${version.replace("+", "%2B")}/sha256sum-${architecture}.txt`;
      this.content.set(path, { status: 200, body: lines.join("") });
    }
  }

  /** Publishes a manifest that installs `installs` under the tag `version`, and returns its checksum. */
  releaseLonghorn(version: string, installs = version): string {
    const body = `image: docker.io/longhornio/longhorn-manager:${installs}\n`;
    this.content.set(`/longhorn/longhorn/${version}/deploy/longhorn.yaml`, { status: 200, body });
    return sha256(body);
  }

  /** Two tags a page, in the order of their text, as the OCI distribution API has it. */
  private tags(repository: string, last: string): Answer {
    const prefix = `${repository}/manifests/`;
    const all = [...this.content.keys()].flatMap((key) => (key.startsWith(prefix) ? key.slice(prefix.length) : []));
    const left = all.filter((tag) => !tag.startsWith("sha256:") && tag > last).sort();
    const tags = left.slice(0, 2);
    const link = `</v2/${repository.replace(/^[^/]+\//, "")}/tags/list?last=${tags[1] ?? ""}&n=2>; rel="next"`;
    return {
      status: all.length > 0 ? 200 : 404,
      headers: left.length > 2 ? { link } : {},
      body: JSON.stringify({ tags }),
    };
  }

  private find(key: string): Answer {
    return this.mishaps.get(key)?.shift() ?? this.content.get(key) ?? { status: 404 };
  }

  private answer({ url: target = "", headers }: IncomingMessage): Answer {
    const { pathname, searchParams } = new URL(target, this.url);
    if (pathname === "/token") {
      const token = `${searchParams.get("service") ?? ""} ${searchParams.get("scope") ?? ""}`;
      return { status: 200, body: JSON.stringify({ token: sha256(token) }) };
    }
    const [, path, kind, id] = /^\/v2\/(.+)\/(manifests|blobs|tags)\/([^/]+)$/.exec(pathname) ?? [];
    if (!path || !kind || !id) return this.find(pathname);
    const [service, scope] = [searchParams.get("ns") ?? "", `repository:${path}:pull`];
    const repository = `${service}/${path}`;
    // Some registries ask for a token, and others do not.
    const admitted = !GUARDED.test(path) || headers.authorization === `Bearer ${sha256(`${service} ${scope}`)}`;
    if (!admitted || this.privateRepositories.has(repository)) {
      const challenge = `Bearer realm="${this.url}/token",service="${service}",scope="${scope}"`;
      return { status: 401, headers: { "www-authenticate": challenge } };
    }
    const key = `${repository}/${kind}/${id}`;
    if (kind === "tags") return this.content.get(key) ?? this.tags(repository, searchParams.get("last") ?? "");
    if (kind === "blobs") return { status: 307, headers: { location: `${this.blobStore}/${key}` } };
    const found = this.find(key);
    return headers.accept?.includes(found.headers?.["content-type"] ?? "") ? found : { status: 404 };
  }
}

/** The key of a tag's manifest in `content`. */
export const keyOf = (image: string): string => image.replace(/:([^:]+)$/, "/manifests/$1");
