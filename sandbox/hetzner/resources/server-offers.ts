import { z } from "zod";
import { images, isGone } from "../core/catalog";
import { ApiError, invalid } from "../core/errors";
import { named } from "../core/routes";
import type { Image, Location, ServerType } from "../core/types";

export const userData = z.string().refine((text) => Buffer.byteLength(text) <= 32 * 1024, "is over 32 KiB");

export function requireInStock(type: ServerType, location: Location): void {
  const offer = type.locations.find(({ id }) => id === location.id);
  if (!offer) throw invalid("server_type", `${type.name} is not offered in ${location.name}`);
  if (isGone(offer.deprecation)) throw invalid("server_type", `${type.name} is retired in ${location.name}`);
  if (!offer.available) throw new ApiError("resource_unavailable", `${type.name} is sold out in ${location.name}`);
}

export function imageFor(type: ServerType, key: string | number): Image {
  const fitting = images.filter(({ architecture }) => architecture === type.architecture);
  const image = named(fitting, key, "image");
  if (isGone(image.deprecation)) throw invalid("image", `${image.name} is retired`);
  return image;
}
