/** The checksums that a k3s release publishes. */
import { get, Unavailable } from "./http";
import { mirrored, type Mirrors } from "./mirrors";

const BINARIES = { amd64: "k3s", arm64: "k3s-arm64" };
export type Architecture = keyof typeof BINARIES;

async function checksum(version: string, architecture: Architecture, mirrors: Mirrors): Promise<string> {
  const file = `sha256sum-${architecture}.txt`;
  const url = mirrored(
    `https://github.com/k3s-io/k3s/releases/download/${encodeURIComponent(version)}/${file}`,
    mirrors,
  );
  const { status, body, host } = await get(url);
  if (status === 404) throw new Unavailable(`${host} has no such release, or no ${file} in it; name one that exists`);
  if (status !== 200) throw new Unavailable(`${host} answers with HTTP ${status} for its ${file}; try a --mirror`);
  const binary = BINARIES[architecture];
  const [, sum] = new RegExp(`^([0-9a-f]{64}) [ *]${binary}$`, "m").exec(body.toString()) ?? [];
  if (!sum) throw new Unavailable(`its ${file} at ${host} lists no ${binary}; check any mirror or proxy`);
  return sum;
}

/** Gets those of both architectures, since the release may be promoted to a fleet of the other. */
export async function k3sChecksums(version: string, mirrors: Mirrors): Promise<Record<Architecture, string>> {
  return { amd64: await checksum(version, "amd64", mirrors), arm64: await checksum(version, "arm64", mirrors) };
}
