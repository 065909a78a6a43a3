/** The versions that a stack runs, which `promote` moves from one stack to the next. */
import type { z } from "zod";
import { commandLine } from "../environment/invocation";
import { defaulted, eachOf, Refusal, scalar, word } from "../values";
import { rule, type Rule } from "./rule";

export const DEFAULT_K3S = "v1.36.5+k3s1";
export const DEFAULT_LONGHORN = "v1.12.0";

/** For each tested release, oldest first, the SHA-256 of its manifest and the Kubernetes 1.x minors it is tested on. */
export const LONGHORN_RELEASES: Record<string, { sha256: string; minors: [number, number] }> = {
  "v1.12.0": { sha256: "7923a570a6b59f8f4e3933ddac2352969d4ddb32fe180192cd2a49b02c81fa86", minors: [33, 36] },
  "v1.12.1": { sha256: "41648963af867ac1d0c85755fb53cf61cacd57c9bb22e1942e3fb0439eeb04fd", minors: [33, 36] },
};

export const DEFAULT_IMAGES = {
  app: "ghcr.io/yuan-lab-llm/clawmanager:v2026.9.11",
  skillScanner: "ghcr.io/yuan-lab-llm/skill-scanner:v2026.4.23",
  openclaw: "ghcr.io/yuan-lab-llm/agentsruntime/openclaw-lite:v2026.9.13",
  hermes: "ghcr.io/yuan-lab-llm/agentsruntime/hermes-lite:v2026.9.13",
  mysql: "docker.io/library/mysql:8.4.8",
  redis: "docker.io/library/redis:7.4.7-alpine",
  objectStore: "docker.io/pgsty/silo:RELEASE.2026-09-16T00-00-00Z",
  traefik: "docker.io/library/traefik:v3.7.13",
  kured: "ghcr.io/kubereboot/kured:1.23.0",
  shell: "docker.io/library/busybox:1.37.0",
};
export type ImageName = keyof typeof DEFAULT_IMAGES;

/**
 * The images that ClawManager starts for a desktop unless told otherwise. We set no default, since no version of them
 * is confirmed.
 */
export const UPSTREAM_DESKTOPS = {
  openclawDesktop: "ghcr.io/yuan-lab-llm/agentsruntime/openclaw:latest",
  hermesDesktop: "ghcr.io/yuan-lab-llm/agentsruntime/hermes:latest",
};
export type DesktopName = keyof typeof UPSTREAM_DESKTOPS;
export type Images = Record<ImageName, string> & Partial<Record<DesktopName, string>>;

/** The numbers in a version, for comparing: v1.36.5+k3s1 gives 1, 36, 5, 1. */
export const versionParts = (version: string): number[] => (version.replace("k3s", "").match(/\d+/g) ?? []).map(Number);

export function isOlder(version: string, than: string): boolean {
  const other = versionParts(than);
  return (
    (versionParts(version)
      .map((part, i) => part - (other[i] ?? 0))
      .find(Boolean) ?? 0) < 0
  );
}

/** A patch release that is later than those we know is taken to support the same Kubernetes as the last of them. */
export function longhornMinors(version: string): [number, number] | undefined {
  const [, series] = /^(v\d+\.\d+\.)(0|[1-9]\d*)$/.exec(version) ?? [];
  if (!series) return undefined;
  const known = Object.keys(LONGHORN_RELEASES).filter((one) => one.startsWith(series) && !isOlder(version, one));
  return LONGHORN_RELEASES[known.at(-1) ?? ""]?.minors;
}

export const sha256 = word(/^[0-9a-f]{64}$/, "but must be a SHA-256 checksum of 64 hexadecimal digits");

const k3s = scalar(`but must be a k3s release such as ${DEFAULT_K3S}`, (text) => {
  const [, kubernetes, build] = /^v?(1(?:\.(?:0|[1-9]\d*)){2})(?:[+-]k3s([1-9]\d*))?$/i.exec(text) ?? [];
  if (!kubernetes) return undefined;
  if (build) return `v${kubernetes}+k3s${build}`;
  return new Refusal(`but k3s may have several builds of it; name one, such as v${kubernetes}+k3s1`);
});

const LONGHORN_KNOWN = Object.keys(LONGHORN_RELEASES).join(", ");

const longhorn = scalar(`but must be one of ${LONGHORN_KNOWN}, or a later patch release of theirs`, (text) => {
  const version = text.replace(/^v?/i, "v");
  return longhornMinors(version) ? version : undefined;
});

const certManager = scalar("but must be a release of cert-manager, such as v1.21.1", (text) =>
  /^v?1(\.(0|[1-9]\d*)){2}$/i.test(text) ? text.replace(/^v?/i, "v") : undefined,
);

const REFERENCE = /^[a-z0-9][a-z0-9._-]*(?::\d+(?=\/))?(?:\/[a-z0-9._-]+)*(:\w[\w.-]{0,127})?(@sha256:[0-9a-f]{64})?$/;

export function image(usual: string) {
  const example = usual.replace(/:latest$/, ":VERSION");
  return scalar(`but must be an image with a tag or digest, such as ${example}`, (text) => {
    const isBareTag = /^(v?\d|RELEASE\.)[\w.-]*$/.test(text);
    const reference = isBareTag ? usual.replace(/[^:]+$/, text) : text;
    const [, tag, digest] = REFERENCE.exec(reference) ?? [];
    if (tag === ":latest" && !digest) return new Refusal("which changes under you; name a version or add a digest");
    return (tag ?? digest) ? reference : undefined;
  });
}

const IMAGE_OF: Partial<Record<string, string>> = {
  app: "ClawManager",
  skillScanner: "the skill scanner",
  openclaw: "the runtime that Lite OpenClaw instances share",
  hermes: "the runtime that Lite Hermes instances share",
  mysql: "MySQL",
  redis: "both Redis servers",
  objectStore: "the built-in object store",
  traefik: "the edge",
  kured: "the reboot daemon",
  shell: "the Jobs that update hosts",
  openclawDesktop: "new OpenClaw desktops; left out, ClawManager chooses",
  hermesDesktop: "new Hermes desktops; left out, ClawManager chooses",
};
const imageOf = (name: string): string => `The image of ${IMAGE_OF[name] ?? name}.`;

export const release = defaulted({
  k3s: k3s
    .default(DEFAULT_K3S)
    .describe("The version of k3s, of a Kubernetes minor that Longhorn's release is tested on."),
  k3sSha256: defaulted({
    amd64: sha256.optional().describe("Of the binary for x86 servers."),
    arm64: sha256.optional().describe("Of the binary for Arm servers."),
  }).describe("The checksums of k3s, which `pin` writes; left out, its release's own checksum file is used."),
  longhorn: longhorn.default(DEFAULT_LONGHORN).describe("The version of Longhorn."),
  longhornSha256: sha256
    .optional()
    .describe(
      "The checksum of the manifest of a Longhorn patch release that clawfleet does not know; `pin` writes it.",
    ),
  certManager: certManager
    .default("v1.21.1")
    .describe("The version of cert-manager, which runs only for Let's Encrypt."),
  images: defaulted({
    ...eachOf(Object.keys(DEFAULT_IMAGES) as ImageName[], (name) =>
      image(DEFAULT_IMAGES[name]).default(DEFAULT_IMAGES[name]).describe(imageOf(name)),
    ),
    ...eachOf(Object.keys(UPSTREAM_DESKTOPS) as DesktopName[], (name) =>
      image(UPSTREAM_DESKTOPS[name]).optional().describe(imageOf(name)),
    ),
  }).describe("Each is a full reference or just a tag; `latest` needs a digest."),
}).describe("The versions that the stack runs, which is what `promote` moves.");
export type Release = z.output<typeof release>;

const versionsGoTogether = rule(["release"], function* ({ release }) {
  const [oldest, newest] = longhornMinors(release.longhorn) ?? [0, Infinity];
  const [, minor = 0] = versionParts(release.k3s);
  if (minor >= oldest && minor <= newest) return;
  const fix = `but Longhorn ${release.longhorn} supports Kubernetes 1.${oldest} to 1.${newest}; use one of those`;
  yield { key: "release.k3s", value: release.k3s, fix };
});

const longhornHasAChecksum = rule(["release"], function* ({ release: { longhorn, longhornSha256 } }) {
  const known = LONGHORN_RELEASES[longhorn]?.sha256;
  const key = "release.longhornSha256";
  if (!known && !longhornSha256) {
    const fix = `but clawfleet has no checksum for Longhorn ${longhorn}; run \`${commandLine("pin", "STACK")}\`, which writes it`;
    yield { key, value: undefined, fix };
  }
  if (known && longhornSha256 && longhornSha256 !== known) {
    yield {
      key,
      value: longhornSha256,
      fix: `which is not that of Longhorn ${longhorn}; remove it, since clawfleet has that one`,
    };
  }
});

export const RELEASE_RULES: Rule[] = [versionsGoTogether, longhornHasAChecksum];
