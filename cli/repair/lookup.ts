import { z } from "zod";
import type { HetznerApi } from "../../components/hetzner/api";
import type { Resource } from "./state";

const COLLECTIONS: Record<string, string> = {
  Server: "servers",
  Network: "networks",
  Firewall: "firewalls",
  PlacementGroup: "placement_groups",
  SshKey: "ssh_keys",
  LoadBalancer: "load_balancers",
  Volume: "volumes",
  ManagedCertificate: "certificates",
};

const named = z.object({ id: z.number(), name: z.string() });
const labels = z.record(z.string(), z.string());

/** The provider's id for what a create with these inputs made. Attachments and targets may simply be made twice. */
export async function findId(api: HetznerApi, { type, inputs }: Resource): Promise<string | undefined> {
  const kind = type.split(":").at(-1) ?? "";
  const input = (key: string): string => z.coerce.string().parse(inputs[key]);
  const collection = COLLECTIONS[kind];
  if (collection) {
    const selector = Object.entries(labels.parse(inputs.labels)).map(([key, value]) => `${key}=${value}`);
    return (await api.list(collection, named, selector.join(",")))
      .find(({ name }) => name === inputs.name)
      ?.id.toString();
  }
  if (kind === "NetworkSubnet") {
    const reply = z.object({ network: z.object({ subnets: z.array(z.object({ ip_range: z.string() })) }) });
    const { subnets } = reply.parse(await api.call("GET", `/networks/${input("networkId")}`)).network;
    return subnets.some(({ ip_range }) => ip_range === inputs.ipRange)
      ? `${input("networkId")}-${input("ipRange")}`
      : undefined;
  }
  if (kind === "NetworkRoute") {
    const reply = z.object({ network: z.object({ routes: z.array(z.object({ destination: z.string() })) }) });
    const { routes } = reply.parse(await api.call("GET", `/networks/${input("networkId")}`)).network;
    const exists = routes.some(({ destination }) => destination === inputs.destination);
    return exists ? `${input("networkId")}-${input("destination")}` : undefined;
  }
  if (kind === "LoadBalancerService") {
    const reply = z.object({ load_balancer: z.object({ services: z.array(z.object({ listen_port: z.number() })) }) });
    const { services } = reply.parse(await api.call("GET", `/load_balancers/${input("loadBalancerId")}`)).load_balancer;
    const exists = services.some(({ listen_port }) => listen_port === inputs.listenPort);
    return exists ? `${input("loadBalancerId")}__${input("listenPort")}` : undefined;
  }
  if (kind !== "ZoneRrset") return undefined;
  const id = `${input("name")}/${input("type")}`;
  return (await api.find(`/zones/${input("zone")}/rrsets/${id}`)) ? id : undefined;
}
