import { z } from "zod";
import type { Steps } from "./actions";
import { type Cloud, type Item, type Kind, NOUNS } from "./cloud";
import { invalid, notFound, parse } from "./errors";
import { labels, parseSelector } from "./labels";
import type { Labels } from "./types";

export interface Request {
  /** The path's `*` segments, in order. */
  params: string[];
  query: URLSearchParams;
  body: unknown;
}

/** Returns the reply's body. Unless it is a `Reply`, the status is 204 with none, 201 for a POST, or 200. */
export type Handler = (request: Request) => object | undefined;

export class Reply {
  constructor(
    readonly status: number,
    readonly body: object,
  ) {}
}

/** Keyed by method and path, with `*` for a parameter. */
export type Routes = Record<string, Handler>;

export const idOrName = z.union([z.string(), z.int()]);
export const shortName = z.string().min(1).max(128);

export function named<T extends { id: number; name: string }>(items: T[], key: string | number, field: string): T {
  const item = items.find(({ id, name }) => name === key || String(id) === String(key));
  if (!item) throw invalid(field, `${key} does not exist`);
  return item;
}

const paging = z.object({
  page: z.coerce.number().int().min(1).default(1),
  per_page: z.coerce.number().int().min(1).default(25),
});

/** One page of the items that pass the label selector and equal the query in each of `filters`. */
export function list<T extends object>(
  key: string,
  items: (T & { labels?: Labels })[],
  query: URLSearchParams,
  filters: (keyof T & string)[],
): object {
  const selector = query.get("label_selector");
  const selected = selector ? parseSelector(selector) : () => true;
  const found = items.filter(
    (item) =>
      selected({ labels: item.labels ?? {} }) &&
      filters.every((field) => !query.has(field) || query.getAll(field).includes(String(item[field]))),
  );
  const asked = parse(paging, Object.fromEntries(query));
  const [page, per_page] = [asked.page, Math.min(asked.per_page, 50)];
  const last_page = Math.max(1, Math.ceil(found.length / per_page));
  const pagination = {
    page,
    per_page,
    previous_page: page > 1 ? page - 1 : null,
    next_page: page < last_page ? page + 1 : null,
    last_page,
    total_entries: found.length,
  };
  return { [key]: found.slice((page - 1) * per_page, page * per_page), meta: { pagination } };
}

export interface Resource<T> {
  name: z.ZodType<string>;
  /** Fields other than the name by which a list may be filtered. */
  filters?: string[];
  /** What is served of an item, if not all of it. */
  view?: (item: T) => object;
  create: (body: unknown) => object;
  remove: (item: T) => object | undefined;
  /** Each checks its request and says what its action does. */
  actions?: Record<string, (item: T, body: unknown) => Steps>;
}

/** Where an action's command is not the last word of its path. */
const COMMANDS: Record<string, string> = {
  poweron: "start_server",
  poweroff: "stop_server",
  rebuild: "rebuild_server",
  attach: "attach_volume",
  detach: "detach_volume",
  resize: "resize_volume",
};

/** The routes that every kind of object has. */
export function resourceRoutes<K extends Kind>(cloud: Cloud, kind: K, resource: Resource<Item<K>>): Routes {
  const type = NOUNS[kind];
  const view = resource.view ?? ((item: object) => item);
  const get = ({ params }: Request) => cloud.find(kind, Number(params[0])) ?? notFound(type);
  const idle = (request: Request) => {
    const item = get(request);
    cloud.actions.refuseIfBusy({ type, id: item.id });
    return item;
  };
  const edit = z.object({ name: resource.name, labels }).partial();

  const routes: Routes = {
    [`GET /${type}s`]: ({ query }) =>
      list(`${type}s`, cloud.all(kind).map(view) as Record<string, unknown>[], query, [
        "name",
        ...(resource.filters ?? []),
      ]),
    [`GET /${type}s/*`]: (request) => ({ [type]: view(get(request)) }),
    [`POST /${type}s`]: ({ body }) => resource.create(body),
    [`PUT /${type}s/*`]: (request) => {
      const [item, changes] = [get(request), parse(edit, request.body)];
      if (changes.name !== undefined && changes.name !== item.name) cloud.requireFreeName(kind, changes.name);
      return { [type]: view(Object.assign(item, changes)) };
    },
    [`DELETE /${type}s/*`]: (request) => resource.remove(idle(request)),
  };
  for (const [word, plan] of Object.entries(resource.actions ?? {})) {
    routes[`POST /${type}s/*/actions/${word}`] = (request) => {
      const item = idle(request);
      const action = cloud.actions.run(COMMANDS[word] ?? word, { type, id: item.id }, plan(item, request.body));
      return kind === "firewalls" ? { actions: [action] } : { action };
    };
  }
  return routes;
}

export function changeProtection(item: { protection: { delete: boolean } }, body: unknown): Steps {
  const protection = parse(z.object({ delete: z.boolean().optional() }), body);
  return { finish: () => Object.assign(item.protection, protection) };
}
