/** The stack output `addOns`, as the commands and the policy pack read it. Each entry is an add-on's `Footprint`. */
import { z } from "zod";

const deployedAddOn = z.object({
  key: z.string(),
  namespace: z.string().optional(),
  images: z.record(z.string(), z.string()),
  workloads: z.array(z.object({ kind: z.string(), name: z.string(), imageKeys: z.array(z.string()) })),
});
export type DeployedAddOn = z.output<typeof deployedAddOn>;

/** A stack that an older release deployed does not have it. */
export const addOnsOutput = z.array(deployedAddOn).optional();

/** The images of all these add-ons, by their config keys. */
export const imagesOfAll = (addOns: Pick<DeployedAddOn, "images">[] = []): Record<string, string> =>
  Object.fromEntries(addOns.flatMap(({ images }) => Object.entries(images)));
