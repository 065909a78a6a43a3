import { setTimeout } from "node:timers/promises";
import { version } from "@pulumi/hcloud/package.json";
import { PartialError, UNKNOWN, type Props, type Provider } from "../protocol/serve";
import { check, isAutoNamed } from "./check";
import { Client, type Sleep } from "./core/client";
import { configFailures, readSettings } from "./core/config";
import { isAbsent, isProps } from "./core/fields";
import { changedKeys, merge, toState } from "./core/plan";
import { Crash, type Resource } from "./core/resource";
import { resourceOf } from "./resources";

const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

const outputsOf = (resource: Resource, id: string, values: Props): Props => ({
  ...toState(resource.fields, values, !resource.framework),
  id,
});

/** Labels that were never set stay null until a refresh. */
function applied(resource: Resource, id: string, want: Props, found: Props): Props {
  const unset = isAbsent(want.labels) && isProps(found.labels) && Object.keys(found.labels).length === 0;
  return outputsOf(resource, id, { ...want, ...found, ...(unset && !resource.framework && { labels: null }) });
}

function previewCreate(resource: Resource, inputs: Props): Props {
  const outputs = outputsOf(resource, UNKNOWN, merge(resource.fields, undefined, inputs, UNKNOWN));
  // The official provider leaks the text here, in an output that the engine does not know to be secret.
  const { userData } = inputs;
  if (typeof userData === "string" && userData !== UNKNOWN) outputs.__meta = JSON.stringify({ user_data: userData });
  return outputs;
}

/** A stand-in for the official hcloud provider, with its behaviour and its flaws. */
export function hcloudProvider(env = process.env, sleep: Sleep = setTimeout): Provider {
  let configured: Client | undefined;
  let crash: Crash | undefined;

  function client(): Client {
    if (crash) throw new Error(`the provider has exited: ${crash.message}`);
    if (!configured) throw new Error("the provider is not configured");
    return configured;
  }

  return {
    version,

    checkConfig: (news) => ({ inputs: news, failures: configFailures(news, env) }),

    configure(config) {
      configured = new Client(readSettings(config, env), sleep);
    },

    check: ({ type, name, olds, news }) => check(resourceOf(type), name, olds, news),

    diff({ type, olds, news }) {
      const resource = resourceOf(type);
      resource.checkPlan?.(news);
      const { fields, framework } = resource;
      const changed = changedKeys(fields, olds, news);
      const replaces = changed.filter((key) => fields[key]?.replaces);
      const nameIsFixed = "name" in fields && !isAutoNamed(news);
      return { changed, replaces, deleteBeforeReplace: replaces.length > 0 && nameIsFixed && !framework };
    },

    async create({ type, inputs, preview }) {
      const resource = resourceOf(type);
      resource.checkPlan?.(inputs);
      if (preview) return { id: "", outputs: previewCreate(resource, inputs) };
      const want = merge(resource.fields, undefined, inputs);
      let id = "";
      try {
        const found = await resource.create(client(), want, (given) => (id = String(given)));
        return { id, outputs: applied(resource, id, want, found) };
      } catch (error) {
        throw id ? new PartialError(messageOf(error), id, outputsOf(resource, id, want), inputs) : error;
      }
    },

    async update({ type, id, olds, news, preview }) {
      const resource = resourceOf(type);
      if (preview) return outputsOf(resource, id, merge(resource.fields, olds, news, UNKNOWN));
      if (!resource.update) throw new Error(`${type} doesn't support update`);
      const keys = changedKeys(resource.fields, olds, news);
      const want = { ...merge(resource.fields, olds, news), id };
      try {
        const found = await resource.update(client(), {
          old: { ...olds, id },
          want,
          changed: (key) => keys.includes(key),
        });
        return applied(resource, id, want, found);
      } catch (error) {
        throw new PartialError(messageOf(error), id, olds, news);
      }
    },

    async read({ type, id, state }) {
      const resource = resourceOf(type);
      const found = await resource.read(client(), { ...state, id });
      if (!found) return undefined;
      // What was not read is in its stored form already.
      const kept = Object.entries(state).filter(([key]) => key in resource.fields && !(key in found));
      return { id, outputs: { ...outputsOf(resource, id, found), ...Object.fromEntries(kept) } };
    },

    async delete({ type, id, state }) {
      try {
        await resourceOf(type).remove(client(), { ...state, id });
      } catch (error) {
        if (error instanceof Crash) crash = error;
        throw error;
      }
    },
  };
}
