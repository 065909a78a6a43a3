/** Image references, read as a container runtime reads them. */
export interface Reference {
  /** The image's name as it was written, without tag and digest. */
  name: string;
  registry: string;
  repository: string;
  tag?: string;
  digest?: string;
}

const DOCKER_HUB = ["docker.io", "index.docker.io", "registry-1.docker.io"];

export function parseReference(image: string): Reference {
  const [tagged = "", digest] = image.split("@");
  const [, name = tagged, tag] = /^(.*):([^:/]+)$/.exec(tagged) ?? [];
  const [, host = "docker.io", path = name] = /^([^/]*[.:][^/]*|localhost)\/(.+)$/.exec(name) ?? [];
  if (!DOCKER_HUB.includes(host)) return { name, registry: host, repository: path, tag, digest };
  return { name, registry: "docker.io", repository: path.includes("/") ? path : `library/${path}`, tag, digest };
}

export const withDigest = ({ name, tag }: Reference, digest: string): string =>
  `${name}${tag ? `:${tag}` : ""}@${digest}`;
