import { apiReady } from "./api-ready.step";
import { clusterDns } from "./dns.step";
import { gatewayReady } from "./gateway.step";
import { hosts } from "./hosts.step";
import { lateHosts } from "./late-hosts.step";
import { member } from "./member.step";

/** The steps that manage nodes, by the names that they have in stacks' state. */
export const CLUSTER_STEPS = {
  ApiReady: apiReady,
  GatewayReady: gatewayReady,
  Member: member,
  Hosts: hosts,
  LateHosts: lateHosts,
  ClusterDns: clusterDns,
};
