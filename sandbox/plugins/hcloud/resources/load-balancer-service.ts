import type { Service } from "../../../hetzner/core/types";
import { HcloudError, type Client } from "../core/client";
import { block, computed, flag, identifying, number, oneOf, replaces, required, text } from "../core/fields";
import { unlessEmpty, type Resource } from "../core/resource";

type Http = {
  stickySessions?: boolean;
  cookieName?: string;
  cookieLifetime?: number;
  certificates?: number[];
  redirectHttp?: boolean;
  timeoutIdle?: number;
};
type HttpCheck = { domain?: string | null; path?: string; response?: string; tls?: boolean; statusCodes?: string[] };
type State = {
  loadBalancerId: string;
  protocol: string;
  listenPort?: number;
  destinationPort?: number;
  proxyprotocol?: boolean;
  http?: Http;
  healthCheck?: {
    protocol: string;
    port: number;
    interval: number;
    timeout: number;
    retries: number;
    http?: HttpCheck;
  };
};

const httpBody = (http: Http) => ({
  cookie_name: unlessEmpty(http.cookieName),
  cookie_lifetime: unlessEmpty(http.cookieLifetime),
  certificates: unlessEmpty(http.certificates),
  redirect_http: http.redirectHttp ?? false,
  sticky_sessions: http.stickySessions ?? false,
  timeout_idle: unlessEmpty(http.timeoutIdle),
});

const httpCheckBody = (http: HttpCheck) => ({
  domain: http.domain ?? "",
  path: http.path ?? "",
  response: http.response ?? "",
  status_codes: unlessEmpty(http.statusCodes),
  tls: http.tls ?? false,
});

const bodyOf = ({ healthCheck, http, ...want }: State) => ({
  protocol: want.protocol,
  listen_port: want.listenPort,
  destination_port: want.destinationPort,
  proxyprotocol: want.proxyprotocol,
  http: http && httpBody(http),
  health_check: healthCheck && { ...healthCheck, http: healthCheck.http && httpCheckBody(healthCheck.http) },
});

const stateOf = (loadBalancerId: string, { http, health_check: check, ...service }: Service): State => ({
  loadBalancerId,
  protocol: service.protocol,
  listenPort: service.listen_port,
  destinationPort: service.destination_port,
  proxyprotocol: service.proxyprotocol,
  http: http && {
    stickySessions: http.sticky_sessions,
    cookieName: http.cookie_name,
    cookieLifetime: http.cookie_lifetime,
    certificates: http.certificates,
    redirectHttp: http.redirect_http,
    timeoutIdle: http.timeout_idle,
  },
  healthCheck: { ...check, http: check.http && { ...check.http, statusCodes: check.http.status_codes } },
});

async function find(client: Client, id: string): Promise<State | undefined> {
  const [balancer = "", port] = id.split("__");
  const service = (await client.find("load_balancer", balancer))?.services.find(
    (one) => one.listen_port === Number(port),
  );
  return service && stateOf(balancer, service);
}

export const loadBalancerService: Resource<State> = {
  fields: {
    loadBalancerId: text(identifying),
    protocol: text({ ...identifying, check: oneOf("http", "https", "tcp") }),
    listenPort: number({ ...computed, ...replaces }),
    destinationPort: number(computed),
    proxyprotocol: flag(computed),
    http: block(
      {
        stickySessions: flag(computed),
        cookieName: text(computed),
        cookieLifetime: number(computed),
        certificates: number({ many: "set", ...computed }),
        redirectHttp: flag(computed),
        timeoutIdle: number(computed),
      },
      computed,
    ),
    healthCheck: block(
      {
        protocol: text({ ...required, check: oneOf("http", "https", "tcp") }),
        port: number(required),
        interval: number(required),
        timeout: number(required),
        retries: number(required),
        http: block(
          { domain: text(), path: text(), response: text(), tls: flag(), statusCodes: text({ many: "list" }) },
          computed,
        ),
      },
      computed,
    ),
  },
  async create(client, want, exists) {
    await client.act(`/load_balancers/${want.loadBalancerId}`, "add_service", bodyOf(want));
    const id = `${want.loadBalancerId}__${want.listenPort ?? (want.protocol === "https" ? 443 : 80)}`;
    exists(id);
    return (await find(client, id)) ?? {};
  },
  async read(client, { id }) {
    try {
      return await find(client, id);
    } catch (error) {
      // The official provider takes any API error to mean that the service is gone.
      if (error instanceof HcloudError) return undefined;
      throw error;
    }
  },
  async update(client, { want }) {
    const { id } = await client.get("load_balancer", want.loadBalancerId);
    await client.act(`/load_balancers/${id}`, "update_service", bodyOf(want));
    return (await find(client, want.id)) ?? {};
  },
  async remove(client, { id }) {
    const found = await find(client, id);
    if (found)
      await client.act(`/load_balancers/${found.loadBalancerId}`, "delete_service", { listen_port: found.listenPort });
  },
};
