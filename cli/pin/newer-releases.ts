/** The releases that k3s, Longhorn and cert-manager have published, without their candidates. */
import { z } from "zod";
import { get, read, Unavailable } from "./http";
import { mirrored, type Mirrors } from "./mirrors";

async function ask<T>(url: string, schema: z.ZodType<T>, mirrors: Mirrors): Promise<T> {
  const reply = await get(mirrored(url, mirrors), { accept: "application/json" });
  const { status, host } = reply;
  // GitHub answers so once an address has used up its hour's requests.
  if (status === 403) throw new Unavailable(`${host} refuses the request (HTTP 403); try again in an hour`);
  if (status !== 200) throw new Unavailable(`${host} answers with HTTP ${status} for its releases; try a --mirror`);
  return read(schema, reply, "a list of releases");
}

const channels = z.object({ data: z.array(z.object({ latest: z.string().optional() })) });

/** k3s has a channel for each minor version, which names its newest release. */
export async function k3sReleases(mirrors: Mirrors): Promise<string[]> {
  const { data } = await ask("https://update.k3s.io/v1-release/channels", channels, mirrors);
  return data.flatMap(({ latest = "" }) => (/^v\d+\.\d+\.\d+\+k3s\d+$/.test(latest) ? [latest] : []));
}

const releases = z.array(z.object({ tag_name: z.string(), prerelease: z.boolean() }));

/** Those among the last hundred of a repository. */
export async function githubReleases(repository: string, mirrors: Mirrors): Promise<string[]> {
  const all = await ask(`https://api.github.com/repos/${repository}/releases?per_page=100`, releases, mirrors);
  return all.flatMap(({ tag_name: tag, prerelease }) => (!prerelease && /^v\d+\.\d+\.\d+$/.test(tag) ? [tag] : []));
}
