/** Warnings about config that is valid, but may not be what its author meant. */
import { dotted, fromJson, leaves } from "./values";

/** Maps in which a key alone means something: an empty text, or a pool with the defaults. */
const KEY_SUFFICES = /\.(labels|env|annotations)[.[]|^nodePools\.[^.]+$|\.taints\[/;
const OPENS: Partial<Record<string, string>> = {
  access: "the site and the Kubernetes API are",
  "access.apiCidrs": "the Kubernetes API is",
  "access.webCidrs": "the site is",
};
/** Keys whose values are text in which every character counts. */
const EXACT = /^((release|monitoring)\.images|secrets)\.|\.(accessKey|secretKey|password|passphrase)$/;

function noticeOf(key: string, value: unknown): string | undefined {
  const opened = OPENS[key];
  if (opened && (value === null || value === "")) return `${key} has no value, so ${opened} open to everyone.`;
  if (value === null && !KEY_SUFFICES.test(key)) return `${key} has no value, so it counts as left out.`;
  if (typeof value !== "number" || !EXACT.test(key)) return undefined;
  return (
    `${key} is a number without quotes. Pulumi drops zeros from those, also when it rewrites the stack file, ` +
    "so 8.0 becomes 8. Check that it is what you typed, and put it in quotes."
  );
}

/** @param raw clawfleet's settings, which `parseConfig` has accepted */
export function noticesOf(raw: Record<string, unknown>): string[] {
  return Object.entries(raw).flatMap(([name, section]) =>
    [...leaves(fromJson(section), undefined, [name])].flatMap(([path, value]) => noticeOf(dotted(path), value) ?? []),
  );
}
