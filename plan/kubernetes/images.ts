/** Tells from two image references which image is the earlier. */
import { isOlder } from "../../config/schema/release";

export const tagOf = (image: string): string => /^[^@]*:([^:/@]+)(@|$)/.exec(image)?.[1] ?? "";
const digestOf = (image: string): string | undefined => image.split("@")[1];

/** Only tags that are different version numbers tell which is the earlier. */
export function direction(from: string, to: string): "back" | "onward" | "unknown" {
  const [oldDigest, nextDigest] = [digestOf(from), digestOf(to)];
  if (from === to || (oldDigest && oldDigest === nextDigest)) return "onward";
  const rebuilt = tagOf(from) === tagOf(to) && oldDigest !== undefined && nextDigest !== undefined;
  // What follows a hyphen names a variant, such as oraclelinux9, and its digits are no part of the version.
  const [old, next] = [from, to].map((image) => /^v?\d+\.\d+[\d.]*(?=-|$)/.exec(tagOf(image))?.[0]);
  if (rebuilt || !old || !next) return "unknown";
  // A tag such as 8.4 stands for the newest of its series.
  const shared = next.split(".").slice(0, old.split(".").length).join(".");
  return isOlder(shared, old) ? "back" : "onward";
}

/** The newest of the images that have run, if `wanted` is earlier than it. */
export function goesBackFrom(ran: string[], wanted: string): string | undefined {
  const later = ran.filter((image) => direction(image, wanted) === "back");
  return later.find((image) => later.every((other) => direction(other, image) !== "back"));
}
