/** Routes of the private network. */
import { flag, list, section } from ".";
import { cidr, contains, ipv4, overlap, PRIVATE_RANGES } from "./addresses";

export const DEFAULT_ROUTE = "0.0.0.0/0";
/** Hetzner allows 100 routes, and one is kept for the NAT. */
const MAX_ROUTES = 99;

const destination = cidr.refine(
  (range) => range === DEFAULT_ROUTE || PRIVATE_RANGES.some((outer) => contains(outer, range)),
  { error: `but Hetzner routes only ${DEFAULT_ROUTE} and ranges within ${PRIVATE_RANGES.join(", ")}` },
);

export interface Route {
  destination: string;
  gateway: string;
  pods: boolean;
}

/** Whether two routes overlap. The default route covers every other, but Hetzner accepts it beside them. */
export const routesClash = (a: string, b: string): boolean =>
  a === DEFAULT_ROUTE || b === DEFAULT_ROUTE ? a === b : overlap(a, b);

export const routes = list(
  section({
    destination: destination.describe("The private range to reach, or 0.0.0.0/0."),
    gateway: ipv4.describe("The address, within network.cidr, of the host that forwards to it."),
    pods: flag.default(false).describe("Whether pods, and so perhaps agents, may use the route too."),
  }),
)
  .refine((all) => all.length <= MAX_ROUTES, { error: `but may hold at most ${MAX_ROUTES} routes; use wider ranges` })
  .default([]);
