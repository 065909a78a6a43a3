import type { Props, Provider } from "../../../sandbox/plugins/protocol/serve";

/** Drives one resource type as the engine would. */
export function resource(provider: Provider, type: string) {
  const target = { type, urn: "", name: "" };
  const change = (olds: Props, news: Props) => ({ ...target, id: "", olds, oldInputs: {}, news, ignoreChanges: [] });
  const create = async (inputs: Props, preview = false) =>
    (await provider.create({ ...target, inputs, preview })).outputs as Record<string, string>;
  return {
    create,
    preview: (inputs: Props) => create(inputs, true),
    refusals: async (news: Props) =>
      (await provider.check({ ...target, olds: {}, news })).failures?.map((f) => `${f.property} ${f.reason}`).join(),
    diff: async (olds: Props, news: Props) => provider.diff(change(olds, news)),
    update: async (olds: Props, news: Props) => provider.update({ ...change(olds, news), preview: false }),
  };
}
