/** Work on single nodes. */
import { dictionary, flag, integer, readInteger, scalar, section } from "../values";
import { HIDDEN } from "../values/problems";
import { MAX_SERVERS, osImage, serverType } from "./fleet";
import { allPools, countNodes, POOL_KEYS } from "./pools";
import { rule, type Rule } from "./rule";

/**
 * A new number asks for a new server in the node's slot. `true` counts as 1, and `false` as 0, which is the original.
 */
const replacement = scalar("but must be true, or a number to raise at each replacement", (text) => {
  const chosen = flag.safeParse(text).data;
  return readInteger(text) ?? (chosen === undefined ? undefined : Number(chosen));
});

const actions = section({
  cordon: flag.default(false).describe("Whether the node takes no new pods."),
  drain: flag.default(false).describe("Whether its pods are moved away too."),
  graceSeconds: integer(0, 86_400).default(300).describe("How long a drain waits for pods to end by themselves."),
  replace: replacement.default(0).describe("Raise it to replace this node alone."),
  serverType: serverType.optional().describe("A server type other than its pool's."),
  image: osImage.optional().describe("An image other than its pool's."),
});

export const NO_ACTIONS = actions.parse({});

// `actionsHaveNodes` checks the keys, since that takes the pools.
export const nodes = dictionary("{ workers-2: { drain: true } }", () => undefined, actions).describe(
  "Work on single nodes, keyed by pool and slot, such as workers-2.",
);

const actionsHaveNodes = rule([...POOL_KEYS, "nodes"], function* (config) {
  // Such a fleet is refused already, and its slots would be too many to list.
  if (countNodes(allPools(config)) > 2 * MAX_SERVERS) return;
  const slots = allPools(config).flatMap(({ name, count }) =>
    Array.from({ length: count }, (_, i) => `${name}-${i + 1}`),
  );
  for (const key of Object.keys(config.nodes).filter((name) => !slots.includes(name))) {
    const meant = slots.find((slot) => `-${key}-`.includes(`-${slot}-`));
    const fix = `but no node has that pool and slot; ${meant ? `did you mean ${meant}?` : `use one of ${slots.join(", ")}`}`;
    yield { key: `nodes.${key}`, value: HIDDEN, fix };
  }
});

export const NODE_RULES: Rule[] = [actionsHaveNodes];
