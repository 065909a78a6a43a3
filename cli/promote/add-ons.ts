/** Promotes the images that add-ons have outside the release. Which add-ons are on is each stack's own choice. */
import { imagesOfAll, type DeployedAddOn } from "../../plan/services/add-ons-output";
import type { ImagesByKey } from "../stack-file/add-on-images";

/** The source's images for the keys that the target has, and a note on those that the source has not tried. */
export function promoteAddOnImages(from: string, source: DeployedAddOn[] | undefined, target: ImagesByKey) {
  const proven = imagesOfAll(source);
  const images = Object.fromEntries(
    Object.keys(target).flatMap((key) => (proven[key] ? [[key, proven[key]] as const] : [])),
  );
  const untried = Object.keys(target).filter((key) => !(key in images));
  const reason = source
    ? `${from} does not run them`
    : `${from} does not publish its own before its next \`pulumi up\``;
  return {
    images,
    notes: untried.length > 0 ? [`These stay as they are, since ${reason}: ${untried.join(", ")}.`] : [],
  };
}
