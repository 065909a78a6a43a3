import { z } from "zod";
import type { Cloud } from "../core/cloud";
import { ApiError, invalid, notFound, parse } from "../core/errors";
import type { Resource } from "../core/routes";
import type { LoadBalancer, Service } from "../core/types";

const port = z.int().min(1).max(65535);

const healthCheck = z.object({
  protocol: z.enum(["tcp", "http"]),
  port,
  interval: z.int().min(3).max(60),
  timeout: z.int().min(1).max(60),
  retries: z.int().min(1).max(5),
  http: z
    .object({
      domain: z.string().nullable().default(null),
      path: z.string().default("/"),
      response: z.string().default(""),
      status_codes: z.array(z.string().regex(/^[1-5][\d?]{2}$/)).default(["2??", "3??"]),
      tls: z.boolean().default(false),
    })
    .prefault({}),
});

const service = z.object({
  protocol: z.enum(["tcp", "http", "https"]),
  listen_port: port.optional(),
  destination_port: port.optional(),
  proxyprotocol: z.boolean().default(false),
  health_check: healthCheck.optional(),
  http: z
    .object({
      certificates: z.array(z.int()).default([]),
      cookie_lifetime: z.int().default(300),
      cookie_name: z.string().default("HCLBSTICKY"),
      redirect_http: z.boolean().default(false),
      sticky_sessions: z.boolean().default(false),
      timeout_idle: z.int().default(50),
    })
    .prefault({}),
});

const DEFAULT_PORTS = { tcp: undefined, http: 80, https: 443 };

function parseService(body: unknown): Service {
  const { protocol, proxyprotocol, http, ...input } = parse(service, body);
  const listen_port = input.listen_port ?? DEFAULT_PORTS[protocol];
  const destination_port = input.destination_port ?? (protocol === "tcp" ? undefined : 80);
  if (!listen_port || !destination_port) throw invalid("listen_port", "a tcp service needs both ports");
  const usual = {
    protocol: protocol === "tcp" ? "tcp" : "http",
    port: destination_port,
    interval: 15,
    timeout: 10,
    retries: 3,
  };
  const check = input.health_check ?? healthCheck.parse(usual);
  return {
    protocol,
    listen_port,
    destination_port,
    proxyprotocol,
    health_check: { ...check, http: check.protocol === "http" ? check.http : undefined },
    http: protocol === "tcp" ? undefined : http,
  };
}

function existing(balancer: LoadBalancer, body: unknown): Service {
  const { listen_port } = parse(z.object({ listen_port: port }), body);
  return balancer.services.find((one) => one.listen_port === listen_port) ?? notFound("service");
}

function requireCertificates(cloud: Cloud, balancer: LoadBalancer, { protocol, http, listen_port }: Service): void {
  const ids = http?.certificates ?? [];
  if ((protocol === "https") !== ids.length > 0) throw invalid("http.certificates", "are for https, which needs one");
  for (const id of ids) cloud.referenced("certificates", id, "http.certificates");
  const others = balancer.services.filter((one) => one.listen_port !== listen_port);
  const { name, max_assigned_certificates: most } = balancer.load_balancer_type;
  if (new Set([...ids, ...others.flatMap((one) => one.http?.certificates ?? [])]).size <= most) return;
  throw new ApiError("resource_limit_exceeded", `${name} takes ${most} certificates`);
}

export const serviceActions = (cloud: Cloud): Resource<LoadBalancer>["actions"] => ({
  add_service(balancer, body) {
    const { services, load_balancer_type: type } = balancer;
    const added = parseService(body);
    requireCertificates(cloud, balancer, added);
    if (services.some(({ listen_port }) => listen_port === added.listen_port)) {
      throw new ApiError("source_port_already_used", `port ${added.listen_port} already has a service`);
    }
    if (services.length >= type.max_services) {
      throw new ApiError("resource_limit_exceeded", `${type.name} takes ${type.max_services} services`);
    }
    return { finish: () => services.push(added) };
  },
  update_service(balancer, body) {
    const old = existing(balancer, body);
    const part = z.looseObject({}).optional();
    const changes = parse(z.looseObject({ health_check: part, http: part }), body);
    const updated = parseService({
      ...old,
      ...changes,
      health_check: { ...old.health_check, ...changes.health_check },
      http: { ...old.http, ...changes.http },
    });
    requireCertificates(cloud, balancer, updated);
    return { finish: () => Object.assign(old, updated) };
  },
  delete_service(balancer, body) {
    const old = existing(balancer, body);
    return { finish: () => (balancer.services = balancer.services.filter((one) => one !== old)) };
  },
});
