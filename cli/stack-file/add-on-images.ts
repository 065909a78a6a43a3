/** The images that a stack file's add-ons have under keys of their own, such as `csi.images.driver`. */
import { ADD_ONS } from "../../components/add-ons";
import { parseConfig } from "../../config/parse";
import { SECTIONS } from "../../config/schema";
import { withStandIns } from "../../config/stack-file/encrypted";
import { HIDDEN, refuse } from "../../config/values/problems";
import { footprintsOf, type AddOnSpec } from "../../plan/services/add-on";
import { imagesOfAll } from "../../plan/services/add-ons-output";
import type { StackFile } from ".";
import { ENCRYPTED, flatten } from "./release";

export type ImagesByKey = Record<string, string>;

/** Those under `release` are left out, since they are read and written with the release. */
export function readAddOnImages(file: StackFile, addOns: AddOnSpec[] = ADD_ONS): ImagesByKey {
  const { settings, unseen } = withStandIns(file.settings);
  const needed = addOns.filter((addOn) => "images" in addOn).map(({ key }) => key.split(".")[0]);
  // A file is often pinned before its secrets are set, so an unfinished section matters only if it has images.
  const sections = Object.entries(SECTIONS)
    .filter(([key, schema]) => key !== "release" && (needed.includes(key) || schema.safeParse(settings[key]).success))
    .map(([key]) => [key, settings[key]] as const);
  const { config } = parseConfig({ name: "any", ...Object.fromEntries(sections) });
  const images = Object.entries(imagesOfAll(footprintsOf(addOns, config))).filter(
    ([key]) => !key.startsWith("release."),
  );
  refuse(images.filter(([key]) => unseen.includes(key)).map(([key]) => ({ key, value: HIDDEN, fix: ENCRYPTED })));
  return Object.fromEntries(images);
}

/** As with the release, a default is spelled out too, so that no later default changes it. */
export function writeAddOnImages(file: StackFile, old: ImagesByKey, next: ImagesByKey): void {
  for (const [key, image] of Object.entries(next)) {
    const [section = ""] = key.split(".");
    if (image !== old[key] || !(key in flatten(file.settings[section], section))) file.set(key, image);
  }
}
