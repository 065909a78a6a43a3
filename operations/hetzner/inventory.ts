/** Everything in the Hetzner project that carries a fleet's label, by the ids that the hcloud provider gives it. */
import { z } from "zod";
import { objectKey } from "../../plan/fleet/project";
import { LABELS } from "../../plan/names/labels";
import type { HetznerApi } from "./api";

/** The API's collections, keyed by the provider's name for each kind, in the order in which they can be deleted. */
export const COLLECTIONS = {
  Server: "servers",
  LoadBalancer: "load_balancers",
  Volume: "volumes",
  ManagedCertificate: "certificates",
  Firewall: "firewalls",
  PlacementGroup: "placement_groups",
  SshKey: "ssh_keys",
  Network: "networks",
};

export interface FoundObject {
  kind: string;
  id: string;
  /** As `objectKey` gives it. */
  key: string;
  /** This is absent for a part of another object, such as a subnet, which is deleted with that object. */
  own?: { collection: string; name: string; labels: Record<string, string>; publicKey?: string };
}

const listed = z.object({
  id: z.number(),
  name: z.string(),
  labels: z.record(z.string(), z.string()),
  public_key: z.string().optional(),
  subnets: z.array(z.object({ ip_range: z.string() })).default([]),
  routes: z.array(z.object({ destination: z.string(), gateway: z.string() })).default([]),
  services: z.array(z.object({ listen_port: z.number(), protocol: z.string() })).default([]),
});
type Listed = z.output<typeof listed>;

type Whole = Pick<Listed, "id" | "name"> & Partial<Pick<Listed, "subnets" | "routes" | "services">>;

/** A network's subnets and routes, or a balancer's listeners. Pulumi has a resource for each. */
export function partsOf({ id, name, subnets = [], routes = [], services = [] }: Whole): FoundObject[] {
  const part = (kind: string, suffix: string, shown: string) => ({
    kind,
    id: `${id}${suffix}`,
    key: objectKey(kind, `${name} ${shown}`),
  });
  return [
    ...subnets.map(({ ip_range }) => part("NetworkSubnet", `-${ip_range}`, ip_range)),
    ...routes.map(({ destination, gateway }) =>
      part("NetworkRoute", `-${destination}`, `${destination} via ${gateway}`),
    ),
    ...services.map(({ listen_port: port, protocol }) =>
      part("LoadBalancerService", `__${port}`, `${port}/${protocol}`),
    ),
  ];
}

export async function readInventory(api: HetznerApi, fleet: string): Promise<FoundObject[]> {
  const read = async ([kind, collection]: [string, string]) =>
    (await api.list(collection, listed, `${LABELS.cluster}=${fleet}`)).flatMap((one) => {
      const own = { collection, name: one.name, labels: one.labels, publicKey: one.public_key };
      return [{ kind, id: String(one.id), key: objectKey(kind, one.name), own }, ...partsOf(one)];
    });
  return (await Promise.all(Object.entries(COLLECTIONS).map(read))).flat();
}
