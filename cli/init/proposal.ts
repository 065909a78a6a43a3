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
  // A type is as large in one location as in another.
  const needed = new Map<string, number | undefined>();
  const layouts = (fixed.location ? [fixed.location] : LOCATIONS).flatMap((location) => {
    const inStock = offers.inStock(location);
    const controlType = fixed.controlType ?? inStock.find(({ memoryGb }) => memoryGb >= COMFORTABLE_GB)?.name;
    return inStock.flatMap(({ name: serverType }): Layout[] => {
      if (serverType !== (fixed.serverType ?? serverType)) return [];
      if (!needed.has(serverType)) {
        const fits = (workers: number) => offers.fits({ location, workers, serverType });
        needed.set(serverType, fewestNodes(least, most, fits));
      }
      const workers = needed.get(serverType);
      return workers === undefined ? [] : [{ location, workers, serverType, controlType }];
    });
  });
  return layouts
    .map((layout) => ({ layout, price: offers.priceOf(layout) }))
    .sort((a, b) => a.price - b.price)
    .find(({ layout }) => offers.fits(layout))?.layout;
}
