import type { Labels } from "../../../hetzner/core/types";
import type { Props } from "../../protocol/serve";
import type { Client } from "./client";
import type { Fields } from "./fields";

export type Identified<S> = S & { id: string };

export interface Edit<S> {
  old: Identified<S>;
  /** The new inputs, with what they leave to the API taken from `old`. */
  want: Identified<S>;
  changed: (key: keyof S & string) => boolean;
}

/** One resource type. What its methods return is laid over the inputs to make the outputs. */
export interface Resource<S = Props> {
  fields: Fields;
  /**
   * The official one is built on Terraform's newer plugin framework: its outputs leave out what is null, and it
   * never asks to be deleted before it is replaced.
   */
  framework?: boolean;
  /** Says what is wrong with a combination of inputs, some of which may be unknown. */
  checkInputs?(inputs: Props): string | undefined;
  /** Throws at what the official provider finds only when it plans a change. */
  checkPlan?(inputs: Props): void;
  /** Calls `exists` as soon as there is an id: if it fails after that, the resource is kept, half made. */
  create(client: Client, want: S, exists: (id: string | number) => void): Promise<Partial<S>>;
  /** Undefined if it is gone. In an import, `state` has only the id. */
  read(client: Client, state: Identified<Partial<S>>): Promise<Partial<S> | undefined>;
  update?(client: Client, edit: Edit<S>): Promise<Partial<S>>;
  remove(client: Client, state: Identified<S>): Promise<unknown>;
}

/** The official provider's process dies here, so that every later call fails too. */
export class Crash extends Error {}

export type Named = { name: string; labels?: Labels };

/** One request for each that changed. */
export async function putNameAndLabels(client: Client, path: string, { want, changed }: Edit<Named>): Promise<void> {
  if (changed("name")) await client.send("PUT", path, { name: want.name });
  if (changed("labels")) await client.send("PUT", path, { labels: want.labels ?? {} });
}

/** The body of a single request for both. */
export const nameAndLabels = ({ want, changed }: Edit<Named>) => ({
  name: changed("name") ? want.name : undefined,
  labels: changed("labels") ? (want.labels ?? {}) : undefined,
});

export const protect = (client: Client, path: string, on = false) =>
  client.act(path, "change_protection", { delete: on });

/** Go leaves zero values out of a request. */
export function unlessEmpty<T>(value: T): T | undefined {
  return !value || (Array.isArray(value) && value.length === 0) ? undefined : value;
}

/** The parts of `NETWORK-CIDR`, the id of a subnet or a route. */
export function splitId(id: string): { network: number; range: string } | undefined {
  const [, network, range] = /^(\d+)-(.+\/\d+)$/.exec(id) ?? [];
  return range ? { network: Number(network), range } : undefined;
}

export function requireSplitId(id: string): { network: number; range: string } {
  const parts = splitId(id);
  if (!parts) throw new Error(`invalid network subnet or route id: ${id}`);
  return parts;
}

/** On these, the provider itself retries joining or leaving a network. */
export const DETACH_RETRIES = ["conflict", "locked", "service_error"];
export const ATTACH_RETRIES = [...DETACH_RETRIES, "no_subnet_available"];
