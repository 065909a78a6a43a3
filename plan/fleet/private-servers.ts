/** What a fleet needs so that the app can reach the servers in `app.privateServers`. */
import type { Config } from "../../config/schema";
import { overlap } from "../../config/values/addresses";
import type { Problem } from "../../config/values/problems";
import type { NetworkPlan } from "./network";

/** The ranges that the hosts' own rules must leave open. The network policies then narrow them to the app and a port. */
export const privateServerRanges = ({ app }: Config): string[] =>
  [...new Set(app.privateServers.flatMap(({ address }) => address ?? []))].sort();

export function* privateServerProblems({ app }: Config, network: NetworkPlan): Iterable<Problem> {
  const ours = Object.entries({
    "the balancers' subnet": network.infrastructureSubnet,
    "the nodes' subnet": network.nodesSubnet,
    "network.podCidr": network.podCidr,
    "network.serviceCidr": network.serviceCidr,
  });
  for (const [i, { address }] of app.privateServers.entries()) {
    const clash = ours.find(([, range]) => address && overlap(range, address));
    if (!clash) continue;
    const fix = `which overlaps ${clash[0]} (${clash[1]}); put the server in a subnet of your own, or name its namespace`;
    yield { key: `app.privateServers[${i}].address`, value: address, fix };
  }
}
