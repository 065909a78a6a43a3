import { images, loadBalancerTypes, locations, pricing } from "../core/catalog";
import type { Cloud } from "../core/cloud";
import { ApiError, notFound } from "../core/errors";
import { list, type Routes } from "../core/routes";

function gone(what: string): never {
  throw new ApiError("deprecated_api_endpoint", `${what} has been removed`);
}

function readOnly(noun: string, items: { id: number; name: string }[]): Routes {
  return {
    [`GET /${noun}s`]: ({ query }) => list(`${noun}s`, items, query, ["name"]),
    [`GET /${noun}s/*`]: ({ params }) => ({
      [noun]: items.find(({ id }) => id === Number(params[0])) ?? notFound(noun),
    }),
  };
}

/** What can only be read: the catalog and actions. */
export function lookupRoutes(cloud: Cloud): Routes {
  return {
    ...readOnly("server_type", cloud.serverTypes),
    ...readOnly("load_balancer_type", loadBalancerTypes),
    ...readOnly("location", locations),
    ...readOnly("image", images),
    "GET /images": ({ query }) => {
      const listed = images.filter(({ deprecation }) => !deprecation || query.get("include_deprecated") === "true");
      return list("images", listed, query, ["name", "architecture", "type", "status"]);
    },
    "GET /pricing": () => ({ pricing: pricing() }),
    "GET /datacenters": () => gone("/datacenters"),
    "GET /datacenters/*": () => gone("/datacenters"),
    "GET /actions": ({ query }) => {
      if (!query.has("id")) gone("listing all actions");
      const actions = query.getAll("id").flatMap((id) => cloud.actions.all.get(Number(id)) ?? []);
      return list("actions", actions, query, ["status"]);
    },
    "GET /actions/*": ({ params }) => ({ action: cloud.actions.all.get(Number(params[0])) ?? notFound("action") }),
  };
}
