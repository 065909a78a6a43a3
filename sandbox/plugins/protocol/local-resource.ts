// What the random and tls providers have in common: a resource is generated once and lives only in the state.
import { isDeepStrictEqual } from "node:util";
import type { z } from "zod";
import { containsUnknown, type Props, type Provider, UNKNOWN } from "./serve";

type Generated = Props & { id: string };

interface Definition<Schema extends z.ZodObject> {
  schema: Schema;
  /** Values for the inputs that were left out. They show among the outputs. */
  defaults?: (inputs: Props) => Props;
  /** The outputs that a preview of a new resource cannot know. */
  generated: string[];
  /** The inputs that can change without a replacement. */
  inPlace?: string[];
  generate(inputs: z.output<Schema>): Generated | Promise<Generated>;
  /** Whether time alone calls for a replacement. */
  dueForRenewal?: (state: Props) => boolean;
}

export type LocalResource = Definition<z.ZodObject>;

export const localResource = <Schema extends z.ZodObject>(definition: Definition<Schema>): LocalResource => definition;

const withDefaults = (resource: LocalResource, inputs: Props): Props => ({ ...resource.defaults?.(inputs), ...inputs });

export function localProvider(version: string, resources: Record<string, LocalResource>): Provider {
  const lookUp = (type: string): LocalResource => {
    const resource = resources[type];
    if (!resource)
      throw new Error(`The sandbox has no stand-in for ${type}; CLAWFLEET_PLUGINS can name the real plugin.`);
    return resource;
  };

  return {
    version,

    check({ type, news }) {
      const resource = lookUp(type);
      const issues = resource.schema.safeParse(withDefaults(resource, news)).error?.issues ?? [];
      const failures = issues
        .filter(({ path: [key] }) => !containsUnknown(key === undefined ? news : news[String(key)]))
        .map(({ path, message }) => ({ property: path.join("."), reason: message }));
      return { inputs: news, failures };
    },

    diff({ type, olds, news }) {
      const resource = lookUp(type);
      const wanted = withDefaults(resource, news);
      const changed = Object.keys(resource.schema.shape).filter((key) => !isDeepStrictEqual(olds[key], wanted[key]));
      const replaces = changed.filter((key) => !resource.inPlace?.includes(key));
      if (resource.dueForRenewal?.({ ...olds, ...wanted })) replaces.push("readyForRenewal");
      return { changed, replaces };
    },

    async create({ type, inputs, preview }) {
      const resource = lookUp(type);
      const wanted = withDefaults(resource, inputs);
      const { id, ...generated } = preview
        ? { ...Object.fromEntries(resource.generated.map((key) => [key, UNKNOWN])), id: "" }
        : await resource.generate(resource.schema.parse(wanted));
      return { id, outputs: { ...wanted, ...generated, ...(resource.dueForRenewal && { readyForRenewal: false }) } };
    },

    update: ({ type, olds, news }) => ({ ...olds, ...withDefaults(lookUp(type), news) }),

    read({ type, id, state }) {
      if (Object.keys(state).length === 0) throw new Error(`The sandbox's stand-in cannot import a ${type}.`);
      return { id, outputs: lookUp(type).dueForRenewal?.(state) ? { ...state, readyForRenewal: true } : state };
    },

    delete: () => undefined,
  };
}
