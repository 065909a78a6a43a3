import { homedir } from "node:os";
import path from "node:path";

/** Where downloads are kept, outside the checkout. */
export function cacheDir(): string {
  const { CLAWFLEET_CACHE, XDG_CACHE_HOME } = process.env;
  if (CLAWFLEET_CACHE) return path.resolve(CLAWFLEET_CACHE);
  return path.join(XDG_CACHE_HOME?.startsWith("/") ? XDG_CACHE_HOME : path.join(homedir(), ".cache"), "clawfleet");
}
