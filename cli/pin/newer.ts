/** `pin --newer`: what has been published since a stack's versions, and in which order it can be taken. */
import { commandLine } from "../../config/environment/invocation";
import { fromJson, isRecord } from "../../config/values";
import type { StackFile } from "../stack-file";
import { readAddOnImages } from "../stack-file/add-on-images";
import { flatten, readConfig } from "../stack-file/release";
import { Unavailable } from "./http";
import type { Mirrors } from "./mirrors";
import { architecturesOf } from "./resolve";
import { clusterPath, type Part } from "./newer-cluster";
import { imageOffers } from "./newer-images";
import type { Offer, Path } from "./newer-offers";
import { githubReleases, k3sReleases } from "./newer-releases";

const OF_CLAWMANAGER = /^release\.images\.(app|skillScanner|openclaw|hermes)/;

/** Whether the file sets this key, in the clear or encrypted. */
function isSet({ settings }: StackFile, ...path: string[]): boolean {
  const inside = (value: unknown, key: string) => {
    const map = fromJson(value);
    return isRecord(map) ? map[key] : undefined;
  };
  return (path.reduce(inside, settings) ?? "") !== "";
}

/** How to list the releases of each part that the stack has. */
function sourcesOf(file: StackFile, mirrors: Mirrors): [Part, Promise<string[]>][] {
  const isFleet = !isSet(file, "cluster");
  const all: [Part, boolean, () => Promise<string[]>][] = [
    ["longhorn", !isSet(file, "cluster", "storageClasses"), () => githubReleases("longhorn/longhorn", mirrors)],
    ["k3s", isFleet, () => k3sReleases(mirrors)],
    [
      "certManager",
      isFleet && isSet(file, "domain") && !isSet(file, "tls", "certificate"),
      () => githubReleases("cert-manager/cert-manager", mirrors),
    ],
  ];
  return all.flatMap(([part, isUsed, list]) => (isUsed ? [[part, list()] as [Part, Promise<string[]>]] : []));
}

function withImages({ steps, heldBack }: Path, images: Offer[]): Path {
  const free = images.filter((offer) => !offer.heldBack);
  const groups = [
    { title: "The platform's images", offers: free.filter(({ key }) => !OF_CLAWMANAGER.test(key)) },
    {
      title: "ClawManager, whose migrations cannot be undone",
      offers: free.filter(({ key }) => OF_CLAWMANAGER.test(key)),
    },
  ];
  return {
    steps: [...steps, ...groups.filter(({ offers }) => offers.length > 0)],
    heldBack: [...heldBack, ...images.filter((offer) => offer.heldBack)],
  };
}

const paragraph = (heading: string, lines: string[]): string[] => (lines.length > 0 ? ["", heading, ...lines] : []);

function show({ stack, name }: StackFile, { steps, heldBack }: Path, isComplete: boolean): string[] {
  const how = [
    `${stack} can take these, in this order. For each step, put the values into ${name},`,
    `and run \`${commandLine("pin", stack)}\` and \`pulumi up\`.`,
    "",
  ];
  const nothing = `There is nothing newer that ${stack} can take${isComplete ? "" : ", as far as could be told"}.`;
  return [
    ...(steps.length > 0 ? how : [nothing]),
    ...steps.flatMap(({ title, offers }, i) => [
      `${i + 1}. ${title}`,
      ...offers.map(({ key, value, now }) => `     ${key}: ${value} (now ${now})`),
    ]),
    ...paragraph(
      "Newer, but not to be taken yet:",
      heldBack.map(({ key, value, heldBack: reason = "" }) => `  ${key}: ${value}, since ${reason}.`),
    ),
  ];
}

/** One source that fails hides nothing that the others say. */
export async function newer(file: StackFile, mirrors: Mirrors): Promise<{ lines: string[]; isComplete: boolean }> {
  const config = readConfig(file);
  const request = { mirrors, architectures: architecturesOf(config) };
  const failures: string[] = [];
  const orNothing = <T>(key: string, asked: Promise<T>) =>
    asked.catch((error: unknown) => {
      if (!(error instanceof Unavailable)) throw error;
      failures.push(`  ${key}: ${error.message}.`);
      return [];
    });

  const images = Object.entries({ ...flatten(config.release.images, "release.images"), ...readAddOnImages(file) });
  const [published, offers] = await Promise.all([
    Promise.all(
      sourcesOf(file, mirrors).map(async ([part, all]) => [part, await orNothing(`release.${part}`, all)] as const),
    ),
    Promise.all(images.map(([key, image]) => orNothing(key, imageOffers(key, String(image), request)))),
  ]);
  const cluster = clusterPath(config.release, Object.fromEntries(published), !isSet(file, "cluster"));
  const path = withImages(
    cluster,
    offers.flatMap((ofImage) => ofImage ?? []),
  );
  const unversioned = images.flatMap(([key], i) => (offers[i] ? [] : [`  ${key}`]));
  const isComplete = failures.length === 0;
  const lines = [
    ...show(file, path, isComplete),
    ...paragraph("These have no version in their tag. --update follows a tag that has moved:", unversioned),
    ...paragraph("These could not be looked up:", failures.sort()),
  ];
  return { lines, isComplete };
}
