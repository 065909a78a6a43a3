/** One repository of a registry, through the OCI distribution API and without an account. */
import { createHash } from "node:crypto";
import { z } from "zod";
import type { Reference } from "../../plan/kubernetes/image-reference";
import { get, read, Unavailable, type Reply } from "./http";
import { mirrorOf, type Mirrors } from "./mirrors";

const MANIFEST_TYPES = [
  "application/vnd.oci.image.index.v1+json",
  "application/vnd.docker.distribution.manifest.list.v2+json",
  "application/vnd.oci.image.manifest.v1+json",
  "application/vnd.docker.distribution.manifest.v2+json",
];

const digest = z.string().regex(/^sha256:[0-9a-f]{64}$/);
const platform = z.object({ os: z.string(), architecture: z.string() });
const manifest = z.union([
  z.object({ manifests: z.array(z.object({ digest, platform: platform.optional() })) }),
  z.object({ config: z.object({ digest }) }),
]);
const tagList = z.object({ tags: z.array(z.string()).nullable() });
const grant = z.union([z.object({ token: z.string() }), z.object({ access_token: z.string() })]);

export interface ImageManifest {
  digest: string;
  content: z.output<typeof manifest>;
}

class NotFound extends Unavailable {}

export class Repository {
  private token?: string;

  constructor(
    private readonly reference: Reference,
    private readonly mirrors: Mirrors,
  ) {}

  async manifest(tagOrDigest: string): Promise<ImageManifest> {
    const reply = await this.fetch("manifests", tagOrDigest);
    return { content: read(manifest, reply, "an OCI or Docker manifest"), digest: reply.digest };
  }

  /** The architectures in `wanted` that the image has no Linux build for. */
  async lacks({ content }: ImageManifest, wanted: string[]): Promise<string[]> {
    if ("config" in content) {
      const built = read(platform, await this.fetch("blobs", content.config.digest), "an image's configuration");
      return wanted.filter((architecture) => built.os !== "linux" || built.architecture !== architecture);
    }
    const missing = [];
    for (const architecture of wanted) {
      const entry = content.manifests.find(
        ({ platform: on }) => on?.os === "linux" && on.architecture === architecture,
      );
      // Clean-up jobs delete untagged manifests, and leave the index that lists them.
      if (!entry || !(await this.find(entry.digest))) missing.push(architecture);
    }
    return missing;
  }

  find(tagOrDigest: string): Promise<ImageManifest | undefined> {
    return this.manifest(tagOrDigest).catch((error: unknown) => {
      if (error instanceof NotFound) return undefined;
      throw error;
    });
  }

  async tags(): Promise<string[]> {
    const all: string[] = [];
    const asked = new Set<string>();
    for (let query: string | undefined = "?n=1000"; query !== undefined;) {
      asked.add(query);
      const reply = await this.ask("tags", "list", query);
      all.push(...(read(tagList, reply, "a list of tags").tags ?? []));
      // Only the query of the next page is taken, since a mirror's link may name the registry behind it.
      query = /<[^>?]*(\?[^>]*)>\s*;\s*rel="?next/.exec(reply.headers.get("link") ?? "")?.[1];
      if (query && asked.has(query)) throw new Unavailable(`${reply.host} lists its tags without end; try a --mirror`);
    }
    return all;
  }

  private async fetch(kind: "manifests" | "blobs", id: string): Promise<Reply & { digest: string }> {
    const reply = await this.ask(kind, id);
    const { host, body, headers } = reply;
    const actual = `sha256:${createHash("sha256").update(body).digest("hex")}`;
    const claimed = id.startsWith("sha256:") ? id : (headers.get("docker-content-digest") ?? actual);
    if (claimed === actual) return { ...reply, digest: actual };
    throw new Unavailable(`${host} sent content with the digest ${actual} for ${claimed}; check any mirror or proxy`);
  }

  private async ask(kind: "manifests" | "blobs" | "tags", id: string, query = ""): Promise<Reply> {
    const { registry, repository } = this.reference;
    const mirror = mirrorOf(this.mirrors, registry);
    const base = mirror ?? `https://${registry === "docker.io" ? "registry-1.docker.io" : registry}`;
    const url = new URL(`${base}/v2/${repository}/${kind}/${id}${query}`);
    // A mirror is told which registry is meant, as containerd does, so that one mirror can serve several.
    if (mirror) url.searchParams.set("ns", registry);
    const accept = kind === "tags" ? "application/json" : MANIFEST_TYPES.join(", ");
    const ask = () => get(url, { accept, ...(this.token && { authorization: `Bearer ${this.token}` }) });
    let reply = await ask();
    if (reply.status === 401 && (await this.signIn(reply))) reply = await ask();

    const { status, host } = reply;
    if (status === 401 || status === 403) {
      throw new Unavailable(
        `${host} refuses anonymous pulls of it (HTTP ${status}), so it is private or gone; name a public image`,
      );
    }
    const what = kind === "tags" ? kind : id;
    if (status === 404) throw new NotFound(`${host} has no ${what} in ${repository} (HTTP 404); name one that exists`);
    if (status !== 200) throw new Unavailable(`${host} answers with HTTP ${status}; check the image's name`);
    return reply;
  }

  /** Asks for the anonymous token that a 401 answer offers, and says whether it got one. */
  private async signIn({ headers }: Reply): Promise<boolean> {
    const challenge = headers.get("www-authenticate") ?? "";
    const field = (name: string) => new RegExp(`\\b${name}="?([^",]+)`, "i").exec(challenge)?.[1];
    const [realm = "", service] = [field("realm"), field("service")];
    if (!/^bearer /i.test(challenge) || !URL.canParse(realm)) return false;
    const url = new URL(realm);
    if (service) url.searchParams.set("service", service);
    url.searchParams.set("scope", field("scope") ?? `repository:${this.reference.repository}:pull`);
    const reply = await get(url);
    if (reply.status !== 200) return false;
    const granted = read(grant, reply, "a token");
    this.token = "token" in granted ? granted.token : granted.access_token;
    return true;
  }
}
