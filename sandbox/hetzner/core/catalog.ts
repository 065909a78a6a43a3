import recorded from "../../../plan/fleet/recorded-catalog.json";
import type { Amount, Architecture, Deprecation, Image, LoadBalancerType, Location, Price, ServerType } from "./types";

export const locations: Location[] = (
  [
    ["fsn1", "Falkenstein", "DE", "Falkenstein DC Park 1", 50.47612, 12.370071, "eu-central"],
    ["nbg1", "Nuremberg", "DE", "Nuremberg DC Park 1", 49.452102, 11.076665, "eu-central"],
    ["hel1", "Helsinki", "FI", "Helsinki DC Park 1", 60.169855, 24.938379, "eu-central"],
    ["ash", "Ashburn, VA", "US", "Ashburn, VA", 39.045821, -77.487073, "us-east"],
    ["hil", "Hillsboro, OR", "US", "Hillsboro, OR", 45.54222, -122.951924, "us-west"],
    ["sin", "Singapore", "SG", "Singapore", 1.283333, 103.833333, "ap-southeast"],
  ] as const
).map(([name, city, country, description, latitude, longitude, network_zone], index) => {
  return { id: index + 1, name, city, country, description, latitude, longitude, network_zone };
});

const VAT_PERCENT = 19;
const BILLED_HOURS = 624;
const amount = (net: number): Amount => ({ net: net.toFixed(10), gross: (net * (1 + VAT_PERCENT / 100)).toFixed(10) });

const rate = (location: string, monthly: number) => ({
  location,
  price_hourly: amount(Number((monthly / BILLED_HOURS).toFixed(4))),
  price_monthly: amount(monthly),
});

/** Traffic allowances are those of the small types; larger ones really get more. */
function prices(monthly: Partial<Record<string, number>>): Price[] {
  return locations.flatMap(({ name, network_zone }) => {
    const price = monthly[name];
    if (price === undefined) return [];
    const included_traffic = (network_zone === "eu-central" ? 20 : 1) * 2 ** 40;
    return { ...rate(name, price), included_traffic, price_per_tb_traffic: amount(name === "sin" ? 7.4 : 1) };
  });
}

const RETIRED: Deprecation = { announced: "2025-10-16T06:00:00Z", unavailable_after: "2025-12-31T23:59:59Z" };

function describe(name: string): Pick<ServerType, "description" | "category"> {
  const upper = name.toUpperCase();
  if (name.startsWith("ccx")) return { description: `${upper} Dedicated CPU`, category: "general_purpose" };
  if (name.startsWith("cax")) return { description: upper, category: "cost_optimized" };
  const category = name.startsWith("cx") ? "cost_optimized" : "regular_purpose";
  return { description: upper.replace(/\d/, " $&"), category };
}

/** A fresh copy each time, since each simulator has its own stock. */
export function serverTypes(): ServerType[] {
  return recorded.serverTypes.map((type) => {
    const { soldOut, retired }: Record<"soldOut" | "retired", string[]> = type;
    return {
      id: type.id,
      name: type.name,
      ...describe(type.name),
      architecture: type.architecture as Architecture,
      cores: type.cores,
      memory: type.memoryGb,
      disk: type.diskGb,
      cpu_type: type.cpuType,
      storage_type: "local",
      deprecation: null,
      prices: prices(type.prices),
      locations: locations
        .filter(({ name }) => name in type.prices)
        .map(({ id, name }) => ({
          id,
          name,
          available: !soldOut.includes(name) && !retired.includes(name),
          recommended: name === "hel1" && !soldOut.includes(name) && !retired.includes(name),
          deprecation: retired.includes(name) ? RETIRED : null,
        })),
    };
  });
}

const BALANCER_LIMITS = {
  lb11: { max_connections: 10_000, max_services: 5, max_targets: 25, max_assigned_certificates: 10 },
  lb21: { max_connections: 20_000, max_services: 15, max_targets: 75, max_assigned_certificates: 25 },
  lb31: { max_connections: 40_000, max_services: 30, max_targets: 150, max_assigned_certificates: 50 },
};

export const loadBalancerTypes: LoadBalancerType[] = recorded.loadBalancerTypes.map((type) => ({
  id: type.id,
  name: type.name,
  description: type.name.toUpperCase(),
  ...BALANCER_LIMITS[type.name as keyof typeof BALANCER_LIMITS],
  deprecation: null,
  prices: prices(type.prices),
}));

const IMAGES: [id: number, flavor: string, version: string, created: string, deprecation?: Deprecation][] = [
  [
    45557056,
    "Debian",
    "11",
    "2021-08-16T11:12:01Z",
    { announced: "2026-08-31T06:21:44Z", unavailable_after: "2026-12-01T00:00:00Z" },
  ],
  [67794396, "Ubuntu", "22.04", "2022-04-21T13:32:38Z"],
  [114690387, "Debian", "12", "2023-06-13T06:00:02Z"],
  [161547269, "Ubuntu", "24.04", "2024-04-25T13:26:27Z"],
  [310554929, "Debian", "13", "2025-08-18T06:15:25Z"],
  [387894169, "Ubuntu", "26.04", "2026-05-18T11:00:39Z"],
];

/** The x86 ids are Hetzner's; the Arm ones are made up. */
export const images: Image[] = IMAGES.flatMap(([id, flavor, version, created, deprecation = null]) =>
  (["x86", "arm"] as const).map((architecture, offset) => ({
    id: id + offset,
    status: "available",
    type: "system",
    name: `${flavor.toLowerCase()}-${version}`,
    description: `${flavor} ${version}`,
    image_size: null,
    disk_size: 5,
    created,
    created_from: null,
    bound_to: null,
    os_flavor: flavor.toLowerCase(),
    os_version: version,
    architecture,
    rapid_deploy: true,
    protection: { delete: false },
    deleted: null,
    labels: {},
    deprecation,
  })),
);

export function pricing() {
  const priced = ({ id, name, prices }: ServerType | LoadBalancerType) => ({ id, name, prices });
  const floating = (type: string, monthly: number) => ({
    type,
    prices: locations.map(({ name }) => ({ location: name, price_monthly: amount(monthly) })),
  });
  return {
    currency: recorded.currency,
    vat_rate: VAT_PERCENT.toFixed(6),
    primary_ips: [{ type: "ipv4", prices: locations.map(({ name }) => rate(name, recorded.primaryIpv4)) }],
    floating_ips: [floating("ipv4", 3), floating("ipv6", 1)],
    image: { price_per_gb_month: amount(0.0143) },
    volume: { price_per_gb_month: amount(recorded.volumePerGb) },
    server_backup: { percentage: (20).toFixed(10) },
    server_types: serverTypes().map(priced),
    load_balancer_types: loadBalancerTypes.map(priced),
  };
}

export const isGone = (deprecation: Deprecation | null) =>
  deprecation !== null && Date.parse(deprecation.unavailable_after) < Date.now();
