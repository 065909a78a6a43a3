import { randomBytes } from "node:crypto";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { reserveAddresses } from "./core/addresses";
import { Cloud, NOUNS, type Kind } from "./core/cloud";
import type { Hetzner, LoggedRequest, Options } from "./core/controls";
import { FaultList } from "./core/faults";
import { createApiServer } from "./core/http";
import { rulesFor, targetsOf } from "./core/links";
import { certificateRoutes } from "./resources/certificates";
import { firewallRoutes } from "./resources/firewalls";
import { loadBalancerRoutes } from "./resources/load-balancers";
import { lookupRoutes } from "./resources/lookups";
import { networkRoutes } from "./resources/networks";
import { placementGroupRoutes } from "./resources/placement-groups";
import { primaryIpRoutes } from "./resources/primary-ips";
import { serverRoutes } from "./resources/servers";
import { sshKeyRoutes } from "./resources/ssh-keys";
import { volumeRoutes } from "./resources/volumes";
import { addZone, zoneRoutes } from "./resources/zones";

export type * from "./core/controls";
export type * from "./core/types";

const ROUTES = [
  certificateRoutes,
  firewallRoutes,
  loadBalancerRoutes,
  lookupRoutes,
  networkRoutes,
  placementGroupRoutes,
  primaryIpRoutes,
  serverRoutes,
  sshKeyRoutes,
  volumeRoutes,
  zoneRoutes,
];

function inventory(cloud: Cloud): string[] {
  const kinds = Object.keys(NOUNS) as Kind[];
  return [
    ...kinds.flatMap((kind) => cloud.all(kind).map(({ name }) => `${NOUNS[kind]} ${name}`)),
    ...[...cloud.project.rrsets.values()].map(({ id }) => `rrset ${id}`),
  ];
}

/** Serves an empty Hetzner Cloud project on loopback. */
export async function startHetzner(options: Options = {}): Promise<Hetzner> {
  const cloud = new Cloud(await reserveAddresses(), options);
  const shared = {
    token: options.token ?? randomBytes(32).toString("hex"),
    readOnlyToken: randomBytes(32).toString("hex"),
    faults: new FaultList(),
    requests: [] as LoggedRequest[],
  };
  const routes = Object.fromEntries(ROUTES.flatMap((routesOf) => Object.entries(routesOf(cloud))));
  const server = createApiServer({ ...shared, cloud, routes, rateLimit: options.rateLimit ?? 3600 });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    ...shared,
    endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    project: cloud.project,
    events: cloud.events,
    quotas: cloud.quotas,
    delays: cloud.delays,
    targetsOf: (balancer) => targetsOf(cloud.project, balancer),
    rulesFor: (target) => rulesFor(cloud.project, target),
    inventory: () => inventory(cloud),
    addZone: (name) => addZone(cloud, name),
    setStock(type, location, available) {
      const offers = cloud.serverTypes.find(({ name }) => name === type)?.locations;
      const offer = offers?.find(({ name }) => name === location);
      if (!offer) throw new Error(`Hetzner does not offer ${type} in ${location}`);
      offer.available = available;
    },
    async stop() {
      cloud.actions.stop();
      cloud.addresses.release();
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}
