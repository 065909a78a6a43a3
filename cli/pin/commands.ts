/** `pin` and `pin --check`. Each returns the lines to print, or throws with every problem. */
import { commandLine } from "../../config/environment/invocation";
import { LONGHORN_RELEASES, type Release } from "../../config/schema/release";
import { fromJson, isRecord } from "../../config/values";
import type { Problem } from "../../config/values/problems";
import type { AddOnSpec } from "../../plan/services/add-on";
import type { StackFile } from "../stack-file";
import { readAddOnImages, writeAddOnImages } from "../stack-file/add-on-images";
import { difference, readConfig, showChanges, writeRelease } from "../stack-file/release";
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

function staleManifest(stack: string, { longhorn, longhornSha256: value }: Release, pinned: Release): Problem[] {
  const actual = LONGHORN_RELEASES[longhorn]?.sha256 ?? pinned.longhornSha256;
  const isSound = value === actual || (value === undefined && longhorn in LONGHORN_RELEASES);
  const fix = `but the manifest of Longhorn ${longhorn} has ${actual ?? ""}; if you changed release.longhorn, run \`${commandLine("pin", stack)}\``;
  return isSound ? [] : [{ key: "release.longhornSha256", value: value ?? "not set", fix }];
}

export async function check(stack: string, release: Release, request: Request): Promise<string[]> {
  const { pinned, problems, notes } = await resolveRelease(release, request);
  fail(`The release of ${stack} cannot be installed:`, [
    ...staleChecksums(stack, release, pinned.k3sSha256),
    ...staleManifest(stack, release, pinned),
    ...problems,
  ]);
  const others = Object.values(request.addOnImages ?? {});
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

interface PinOptions {
  mirrors: Mirrors;
  update?: boolean;
  /** @default all of clawfleet's */
  addOns?: AddOnSpec[];
}

export async function pin(file: StackFile, { mirrors, update, addOns }: PinOptions): Promise<string[]> {
  const { rest, latest } = setAsideLatest(file.settings.release);
  const config = readConfig(file, rest);
  const release = { ...config.release, images: { ...config.release.images, ...latest } };
  const addOnImages = readAddOnImages(file, addOns);
  const request = { mirrors, update, addOnImages, architectures: architecturesOf(config) };
  const { pinned, pinnedAddOnImages, problems, notes } = await resolveRelease(release, request);
  fail(`The release of ${file.stack} cannot be pinned, and ${file.name} is unchanged:`, problems);
  writeRelease(file, release, pinned);
  writeAddOnImages(file, addOnImages, pinnedAddOnImages);
  if (!file.save()) return [...notes, `${file.name} is pinned already.`];
  return [
    ...difference(release, pinned),
    ...showChanges(addOnImages, pinnedAddOnImages),
    ...notes,
    `Wrote ${file.name}. The next \`pulumi up\` applies it.`,
  ];
}
