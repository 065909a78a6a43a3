/** The private network and its ranges. */
import { defaulted } from "../values";
import { overlap, prefixOf, privateRange } from "../values/addresses";
import { routes } from "../values/routes";
import { MAX_SERVERS, ZONES } from "./fleet";
import { allPools, mostNodes, mostOf, needsGateway, POOL_KEYS, sizeKeyOf, withoutOpenList } from "./pools";
import { rule, type Rule } from "./rule";

export const network = defaulted({
  cidr: privateRange(8, 24).default("10.0.0.0/16").describe("The private network's range, which can never change."),
  podCidr: privateRange(16, 22)
    .default("10.42.0.0/16")
    .describe("The pods' range, a /24 for each node, which can never change."),
  serviceCidr: privateRange(12, 24).default("10.43.0.0/16").describe("The Services' range, which can never change."),
  routes: routes.describe("Routes to other networks, through hosts of yours in this one."),
}).describe("The private network.");

const HETZNER_GATEWAY = "172.31.1.1/32";

const rangesAreApart = rule(["network"], function* ({ network }) {
  const { cidr, podCidr, serviceCidr } = network;
  const ranges = Object.entries({ cidr, podCidr, serviceCidr });
  for (const [i, [name, value]] of ranges.entries()) {
    const key = `network.${name}`;
    for (const [other, range] of ranges.slice(i + 1).filter((entry) => overlap(value, entry[1]))) {
      yield { key, value, fix: `which overlaps network.${other} (${range}); move or narrow one of them` };
    }
    if (overlap(value, HETZNER_GATEWAY)) {
      yield { key, value, fix: "which overlaps 172.31.1.1, every server's public gateway; choose another range" };
    }
  }
});

const oneZone = rule([...POOL_KEYS, "loadBalancers"], function* (config) {
  const [first = "fsn1"] = config.controlPlane.locations;
  const zone = ZONES[first];
  const inZone = Object.entries(ZONES).flatMap(([location, its]) => (its === zone ? [location] : []));
  const fix = `but a network spans one zone, and the control plane's ${first} is in ${zone}; use ${inZone.join(", ")}`;
  for (const { key, locations } of allPools(config)) {
    if (locations.some((name) => ZONES[name] !== zone)) yield { key: `${key}.locations`, value: locations, fix };
  }
  const { location } = config.loadBalancers;
  if (location && ZONES[location] !== zone) yield { key: "loadBalancers.location", value: location, fix };
});

const serversFitTheNetwork = rule([...POOL_KEYS, "network", "access"], function* (config) {
  const pools = allPools(config);
  const nodes = mostNodes(pools);
  const servers = nodes + (needsGateway(withoutOpenList(config)) ? 1 : 0);
  if (servers > MAX_SERVERS) {
    const largest = pools.reduce((a, b) => (mostOf(b) > mostOf(a) ? b : a));
    const fix = `which makes ${servers} servers, but a network holds ${MAX_SERVERS}; remove ${servers - MAX_SERVERS}`;
    yield { key: sizeKeyOf(largest), value: mostOf(largest), fix };
  }
  const { podCidr } = config.network;
  if (2 ** (24 - prefixOf(podCidr)) < nodes) {
    const fix = `but each of the ${nodes} nodes needs a /24 of it; use a /${24 - Math.ceil(Math.log2(nodes))} or wider`;
    yield { key: "network.podCidr", value: podCidr, fix };
  }
});

export const NETWORK_RULES: Rule[] = [rangesAreApart, oneZone, serversFitTheNetwork];
