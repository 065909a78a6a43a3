/** The cheapest fleet in stock that holds what the stack asks for. */
import { MAX_SERVERS, ZONES, type Location } from "../../config/schema/fleet";
import { fewestNodes } from "../../plan/capacity/search";
import type { Layout, Offers } from "./offers";

export const LOCATIONS = Object.keys(ZONES) as Location[];
export const MAX_WORKERS = MAX_SERVERS - 3;
/** With fewer, a volume has fewer than three replicas. */
const MIN_WORKERS = 3;
/** The planner lets a control plane have 2 GB, which leaves etcd no room to grow. */
export const COMFORTABLE_GB = 4;

/** @param fixed what has been chosen already */
export function propose(offers: Offers, fixed: Partial<Layout> = {}): Layout | undefined {
  const [least, most] = [fixed.workers ?? MIN_WORKERS, fixed.workers ?? MAX_WORKERS];
  const choices = (fixed.location ? [fixed.location] : LOCATIONS).flatMap((location) => {
    const inStock = offers.inStock(location);
    const controlType = fixed.controlType ?? inStock.find(({ memoryGb }) => memoryGb >= COMFORTABLE_GB)?.name;
    const types = inStock.filter(({ name }) => name === (fixed.serverType ?? name));
    return types.map(({ name, price }) => ({ each: price, layout: { location, serverType: name, controlType } }));
  });
  // A type is as large in one location as in another, so this many of it are too few anywhere.
  const tooFew = new Map<string, number>();
  let best: { layout: Layout; price: number } | undefined;
  for (const { each, layout } of choices) {
    const low = (tooFew.get(layout.serverType) ?? least - 1) + 1;
    const affordable = Math.min(most, Math.floor((best?.price ?? Infinity) / each));
    const workers = fewestNodes(low, affordable, (count) => offers.fits({ ...layout, workers: count }));
    tooFew.set(layout.serverType, Math.max(low - 1, workers === undefined ? affordable : workers - 1));
    if (workers === undefined) continue;
    const price = offers.priceOf({ ...layout, workers });
    if (price < (best?.price ?? Infinity)) best = { layout: { ...layout, workers }, price };
  }
  return best?.layout;
}
