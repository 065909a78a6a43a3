/** Where to ask in place of a registry or of GitHub. */
import { Option } from "commander";
import { isLoopback } from "../../config/values/loopback";

/** Base URLs by host. `*` stands for every other host. */
export type Mirrors = Map<string, string>;

export const isSafe = (url: URL): boolean => url.protocol === "https:" || (url.protocol === "http:" && isLoopback(url));

export const mirrorOption = new Option(
  "--mirror <host=url>",
  "ask URL in place of HOST (such as docker.io, ghcr.io or github.com, or * for all); may be repeated, or set in CLAWFLEET_MIRRORS",
).argParser((entry, earlier: string[] | undefined) => [...(earlier ?? []), entry]);

/** Flags win over the environment. */
export function parseMirrors(flags: string[] = [], environment = process.env.CLAWFLEET_MIRRORS ?? ""): Mirrors {
  const entries = [environment, ...flags].flatMap((text) => text.split(/[\s,]+/)).filter(Boolean);
  return new Map(
    entries.map((entry) => {
      const [, host, base = ""] = /^([\w.:-]+|\*)=(.+)$/.exec(entry) ?? [];
      if (entry.includes("@")) throw new Error("A mirror's URL holds a login, but pin asks anonymously; remove it.");
      if (!host || !URL.canParse(base)) {
        throw new Error(`The mirror "${entry}" must be HOST=URL, such as docker.io=https://mirror.example.com.`);
      }
      if (!isSafe(new URL(base)))
        throw new Error(`The mirror ${base} must use https; plain http is for loopback only.`);
      return [host.toLowerCase(), base.replace(/\/+$/, "")];
    }),
  );
}

export const mirrorOf = (mirrors: Mirrors, host: string): string | undefined => mirrors.get(host) ?? mirrors.get("*");

/** Where to ask for this URL. */
export function mirrored(url: string, mirrors: Mirrors): URL {
  const { host, origin, pathname, search } = new URL(url);
  return new URL(`${mirrorOf(mirrors, host) ?? origin}${pathname}${search}`);
}
