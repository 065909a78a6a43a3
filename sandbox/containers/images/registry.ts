// The registry that real nodes pull every image from, as a mirror of all others.
import { createReadStream, existsSync, readFileSync, statSync } from "node:fs";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import { pipeline } from "node:stream/promises";
import { messageOf, type Log } from "../../system/log";
import { blobFile, type Image } from "./image";

const REQUEST = /^\/v2\/(.+)\/(manifests|blobs)\/([^/]+)$/;

/** A manifest of the OCI format need not say what it is. */
function mediaTypeOf(file: string): string {
  const { mediaType, manifests } = JSON.parse(readFileSync(file, "utf8")) as { mediaType?: string; manifests?: [] };
  return mediaType ?? `application/vnd.oci.image.${manifests ? "index" : "manifest"}.v1+json`;
}

/** It does not listen: each node's connections are handed to it. */
export function imageRegistry(find: (reference: string) => Promise<Image>, log: Log): Server {
  const served = new Set<string>();
  const holderOf = (digest: string) => [...served].find((blobs) => existsSync(blobFile(blobs, digest)));

  async function locate(repository: string, version: string): Promise<Image> {
    const isDigest = /^sha256:[0-9a-f]{64}$/.test(version);
    const blobs = isDigest ? holderOf(version) : undefined;
    if (blobs) return { blobs, digest: version };
    const image = await find(`${repository}${isDigest ? "@" : ":"}${version}`);
    served.add(image.blobs);
    return image;
  }

  async function answer({ method, url = "" }: IncomingMessage, response: ServerResponse): Promise<void> {
    const { pathname, searchParams } = new URL(url, "http://registry");
    const [, name, kind, version] = REQUEST.exec(pathname) ?? [];
    if (!name || !version) throw new Error(`The sandbox's registry does not serve ${pathname}.`);
    // containerd tells a mirror which registry the image is named for.
    const { blobs, digest } = await locate(`${searchParams.get("ns") ?? "docker.io"}/${name}`, version);
    const file = blobFile(blobs, digest);
    response.writeHead(200, {
      "content-type": kind === "manifests" ? mediaTypeOf(file) : "application/octet-stream",
      "content-length": statSync(file).size,
      "docker-content-digest": digest,
    });
    if (method === "HEAD") response.end();
    else await pipeline(createReadStream(file), response);
  }

  return createServer((request, response) => {
    answer(request, response).catch((error: unknown) => {
      if (response.headersSent) return;
      log(messageOf(error));
      response.writeHead(404).end();
    });
  });
}
