import { Image, which } from "./container";

/** Redis's image, which is Alpine's, and so has BusyBox. */
export function redisImage(packages: string): Image {
  const image = new Image(["redis-server", "redis-cli"], packages);
  for (const applet of ["sh", "date", "head", "mv", "rm", "touch"])
    image.add(applet, `exec "${which("busybox")}" ${applet} "$@"`);
  return image;
}
