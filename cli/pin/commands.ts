/** `pin` and `pin --check`. Each returns the lines to print, or throws with every problem. */
import { commandLine } from "../../config/environment/invocation";
import { parseConfig } from "../../config/parse";
import type { Release } from "../../config/schema/release";
import { fromJson, isRecord } from "../../config/values";
import type { Problem } from "../../config/values/problems";
import type { StackFile } from "../stack-file";
import { difference, readConfig, writeRelease } from "../stack-file/release";
import type { Mirrors } from "./mirrors";
import { architecturesOf, resolveRelease, type Request } from "./resolve";

function fail(headline: string, problems: Problem[]): void {
  // Not describeProblem, which would cut a pinned image short.
  const lines = problems.map(({ key, value, fix }) => `  - ${key} is ${String(value)}, ${fix}`);
  if (lines.length > 0) throw new Error([headline, ...lines].join("\n"));
}

function staleChecksums(stack: string, release: Release, published: Release["k3sSha256"]): Problem[] {
  return (["amd64", "arm64"] as const).flatMap((architecture) => {
    const [value, actual] = [release.k3sSha256[architecture], published[architecture]];
    const fix = `but k3s ${release.k3s} has ${actual ?? ""}; if you changed release.k3s, run \`${commandLine("pin", stack)}\``;
    return value && value !== actual ? [{ key: `release.k3sSha256.${architecture}`, value, fix }] : [];
  });
}

/** The CSI driver's, if the stack has it. They belong to its hardware, and are not promoted. */
export function otherImages(file: StackFile): Record<string, string> {
  const csi = fromJson(file.settings.csi);
  if (!isRecord(csi)) return {};
  const { images = {} } = parseConfig({ name: "pin", csi: { images: csi.images } }).config.csi ?? {};
  return Object.fromEntries(Object.entries<string>(images).map(([name, image]) => [`csi.images.${name}`, image]));
}

export async function check(stack: string, release: Release, request: Request): Promise<string[]> {
  const { pinned, problems, notes } = await resolveRelease(release, request);
  fail(`The release of ${stack} cannot be installed:`, [
    ...staleChecksums(stack, release, pinned.k3sSha256),
    ...problems,
  ]);
  const others = Object.values(request.others ?? {});
  const all = Object.keys(pinned.images).length + others.length;
  const loose = all - [...Object.values(release.images), ...others].filter((image) => image.includes("@")).length;
  return [
    ...notes,
    `All ${all} images can be pulled for ${request.architectures.join(" and ")}, and k3s ${release.k3s} is there.`,
    ...(loose > 0 ? [`${loose} of them can change under their tags; \`${commandLine("pin", stack)}\` pins them.`] : []),
  ];
}

/** Config refuses `:latest` without a digest, and finding that digest is this command's job. */
function setAsideLatest(typed: unknown): { rest: unknown; latest: Record<string, string> } {
  const release = fromJson(typed);
  const images = isRecord(release) && fromJson(release.images);
  if (!isRecord(release) || !isRecord(images)) return { rest: typed, latest: {} };
  const latest = Object.entries(images).flatMap(([name, image]): [string, string][] =>
    typeof image === "string" && image.trim().endsWith(":latest") ? [[name, image.trim()]] : [],
  );
  // With any other tag, the parser still checks the key and the image's name.
  const standIns = Object.fromEntries(latest.map(([name, image]) => [name, image.replace(/latest$/, "TAG")]));
  return { rest: { ...release, images: { ...images, ...standIns } }, latest: Object.fromEntries(latest) };
}

export async function pin(file: StackFile, options: { mirrors: Mirrors; update?: boolean }): Promise<string[]> {
  const { rest, latest } = setAsideLatest(file.settings.release);
  const config = readConfig(file, rest);
  const release = { ...config.release, images: { ...config.release.images, ...latest } };
  const before = otherImages(file);
  const { pinned, others, problems, notes } = await resolveRelease(release, {
    ...options,
    others: before,
    architectures: architecturesOf(config),
  });
  fail(`The release of ${file.stack} cannot be pinned, and ${file.name} is unchanged:`, problems);
  writeRelease(file, release, pinned);
  const changed = Object.entries(others).filter(([key, image]) => image !== before[key]);
  for (const [key, image] of changed) file.set(key, image);
  if (!file.save()) return [...notes, `${file.name} is pinned already.`];
  const more = changed.flatMap(([key, image]) => [`  ${key}`, `    - ${before[key] ?? ""}`, `    + ${image}`]);
  return [...difference(release, pinned), ...more, ...notes, `Wrote ${file.name}. The next \`pulumi up\` applies it.`];
}
