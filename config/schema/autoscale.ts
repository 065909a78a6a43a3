/** Pools whose size follows demand, and what such a pool cannot be. */
import { integer, section } from "../values";
import { MAX_SERVERS, serverType } from "./fleet";
import { autoscaledPools, POOL_KEYS } from "./pools";
import { versionParts } from "./release";
import { rule, type Rule } from "./rule";

/** The Kubernetes minor of the first cluster-autoscaler that can label its servers, by which we find them again. */
const FIRST_MINOR = 36;

export const autoscale = section({
  min: integer(0, MAX_SERVERS).default(0).describe("How many nodes the pool keeps while they are idle."),
  max: integer(1, MAX_SERVERS).describe("How many nodes the pool may have. Limits and the budget count this many."),
  fallbackType: serverType.optional().describe("The server type to buy while serverType is sold out."),
})
  .optional()
  .describe(
    "Lets the pool grow while pods wait for room, and shrink when nodes are empty. It takes the place of count.",
  );

/** The labels under Kubernetes' own domains that a kubelet may give its node. It refuses to start with any other. */
const mayRegisterWith = (label: string): boolean =>
  !/^([^/]+\.)?(kubernetes|k8s)\.io\//.test(label) || /^([^/]+\.)?(node|kubelet)\.kubernetes\.io\//.test(label);

const poolsCanScale = rule([...POOL_KEYS], function* (config) {
  for (const { key, count, storage, volume, labels, serverType, autoscale } of autoscaledPools(config)) {
    const { min, max, fallbackType } = autoscale;
    if (min > max) {
      const fix = `but autoscale.max is ${max}; lower min, or raise max`;
      yield { key: `${key}.autoscale.min`, value: min, fix };
    }
    if (count > 0) {
      const fix = `but autoscale sets this pool's size; remove count, and set autoscale.min to ${count} to keep that many`;
      yield { key: `${key}.count`, value: count, fix };
    }
    const noData =
      "but an autoscaled server is deleted without handing over its data; remove it, and store in another pool";
    if (storage) yield { key: `${key}.storage`, value: true, fix: noData };
    if (volume !== undefined) yield { key: `${key}.volume`, value: `${volume}Gi`, fix: noData };
    if (fallbackType === serverType) {
      const fix = "but that is the pool's serverType already; name another type, or remove it";
      yield { key: `${key}.autoscale.fallbackType`, value: fallbackType, fix };
    }
    for (const label of Object.keys(labels).filter((one) => !mayRegisterWith(one))) {
      const fix =
        "but an autoscaled node labels itself, and Kubernetes lets no node claim that key; " +
        "use a key of your own, such as example.com/tier";
      yield { key: `${key}.labels.${label}`, value: labels[label], fix };
    }
  }
});

const allPublicOrAllPrivate = rule([...POOL_KEYS], function* (config) {
  const pools = autoscaledPools(config);
  const [open, closed] = [pools.find((pool) => !pool.private), pools.find((pool) => pool.private)];
  if (!open || !closed) return;
  const fix =
    `but ${open.key} is public, and the autoscaler gives a public address to all of its servers or to none; ` +
    "give both pools the same setting";
  yield { key: `${closed.key}.private`, value: true, fix };
});

const kubernetesIsRecent = rule([...POOL_KEYS, "release"], function* (config) {
  const [pool] = autoscaledPools(config);
  const [, minor = 0] = versionParts(config.release.k3s);
  if (!pool || minor >= FIRST_MINOR) return;
  const fix =
    `but ${pool.key}.autoscale needs Kubernetes 1.${FIRST_MINOR}, since an older autoscaler cannot label its servers ` +
    "and they would outlive the stack; upgrade first";
  yield { key: "release.k3s", value: config.release.k3s, fix };
});

export const AUTOSCALE_RULES: Rule[] = [poolsCanScale, allPublicOrAllPrivate, kubernetesIsRecent];
