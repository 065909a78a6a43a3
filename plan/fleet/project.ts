/** What the planner knows of the Hetzner project. */
import recorded from "./recorded-catalog.json";

export interface ServerType {
  name: string;
  architecture: string;
  cores: number;
  memoryGb: number;
  diskGb: number;
  /** Its stock in each location. A location that never offered the type is absent. */
  stock: Record<string, "available" | "sold out" | "retired" | "unknown">;
}

/** Net monthly prices by location. */
export type Prices = Record<string, number>;

/** What Hetzner sells, and at what price. */
export interface Catalog {
  serverTypes: ServerType[];
  currency: string;
  serverPrices: Record<string, Prices>;
  balancerPrices: Record<string, Prices>;
  ipv4Prices: Prices;
  /** The net monthly price, which is the same in every location. */
  volumePricePerGb: number;
}

export interface LiveServer {
  id: number;
  name: string;
  labels: Record<string, string>;
}

/** What this stack already has at Hetzner. */
export interface LiveFleet {
  servers: LiveServer[];
  /** The stack's objects at Hetzner that could not be created a second time, each as its `objectKey`. */
  objects: string[];
  /**
   * Whether Hetzner has our marker that the cluster was founded. After that, no server may initialise a new cluster.
   */
  founded: boolean;
  networkId?: string;
  balancerLocation?: string;
  /** Where the Kubernetes API is reached today. */
  apiAddress?: string;
  /** Whether that is the balancer's own address. */
  apiIsPublic?: boolean;
  /** The destinations of the network's routes. */
  routes?: string[];
  /** Balancers' names, by private address. */
  balancerAddresses?: Record<string, string>;
  /** The sizes of Longhorn's disks, by node name. */
  volumesGib?: Record<string, number>;
  /** The ids of the Hetzner project's certificates, by name. It is absent when planning without an account. */
  certificates?: Record<string, number>;
}

export const objectKey = (kind: string, name: string): string => `${kind} ${name}`;

export interface HetznerProject {
  catalog: Catalog;
  fleet: LiveFleet;
  /** The time by Hetzner's clock, in seconds since 1970. */
  now: number;
}

function known(prices: Partial<Prices>): Prices {
  return Object.fromEntries(
    Object.entries(prices).flatMap(([at, price]) => (price === undefined ? [] : [[at, price]])),
  );
}

/**
 * An empty Hetzner project with the recorded catalog, for planning without an account. A type that was sold out at the
 * recording may be back, so its stock is unknown.
 */
export function emptyProject(): HetznerProject {
  const pricesOf = (types: { name: string; prices: Partial<Prices> }[]) =>
    Object.fromEntries(types.map(({ name, prices }) => [name, known(prices)]));
  const balancerPrices = pricesOf(recorded.loadBalancerTypes);
  const serverTypes = recorded.serverTypes.map(
    ({ name, architecture, cores, memoryGb, diskGb, prices, soldOut, retired }) => {
      const stock: ServerType["stock"] = {};
      for (const location of Object.keys(prices)) stock[location] = "available";
      for (const location of soldOut) stock[location] = "unknown";
      for (const location of retired) stock[location] = "retired";
      return { name, architecture, cores, memoryGb, diskGb, stock };
    },
  );
  const locations = Object.values(balancerPrices).flatMap((prices) => Object.keys(prices));
  return {
    catalog: {
      serverTypes,
      currency: recorded.currency,
      serverPrices: pricesOf(recorded.serverTypes),
      balancerPrices,
      ipv4Prices: Object.fromEntries(locations.map((location) => [location, recorded.primaryIpv4])),
      volumePricePerGb: recorded.volumePerGb,
    },
    fleet: { servers: [], objects: [], founded: false },
    now: Math.floor(Date.now() / 1000),
  };
}

export function findType(catalog: Catalog, name: string): ServerType | undefined {
  return catalog.serverTypes.find((type) => type.name === name);
}
