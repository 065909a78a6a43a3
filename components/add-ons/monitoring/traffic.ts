/** Who may talk to whom. None of the programs has a login, and whoever reaches Alertmanager can silence it. */
import type * as pulumi from "@pulumi/pulumi";
import { allow, ANYWHERE_BUT_METADATA, denyAll, pods, type Flow } from "../../kubernetes/network-policy";
import type { Scope } from "../../kubernetes/scope";
import type { MonitoringPlan } from "./plan";
import { PROGRAMS, type Program } from "./plan/names";

const KUBELET_PORT = 10250;
const { prometheus, alertmanager, kubeStateMetrics } = PROGRAMS;

const ranges = (cidrs: string[], ports: number[]): Flow => ({
  peers: cidrs.map((cidr) => ({ ipBlock: { cidr } })),
  ports,
});

export function fence(scope: Scope, plan: MonitoringPlan, writesRemotely: boolean): pulumi.Resource[] {
  const api = ranges(plan.apiServers.cidrs, plan.apiServers.ports);
  // A receiver may be on a private network, or in this cluster.
  const outside = { peers: [ANYWHERE_BUT_METADATA] };
  const fromPrometheus = ({ port }: Program): Flow[] => [{ peers: [pods(prometheus.name)], ports: [port] }];
  const scraped = [
    ranges(plan.nodeCidrs, [KUBELET_PORT]),
    ...plan.sources.map(({ app, namespace, port }) => ({ peers: [pods(app, namespace)], ports: [port] })),
    ...[alertmanager, kubeStateMetrics].map(({ name, port }) => ({ peers: [pods(name)], ports: [port] })),
  ];
  return [
    denyAll(scope),
    allow(scope, prometheus.name, [], [api, ...scraped, ...(writesRemotely ? [outside] : [])]),
    allow(scope, alertmanager.name, fromPrometheus(alertmanager), [outside]),
    allow(scope, kubeStateMetrics.name, fromPrometheus(kubeStateMetrics), [api]),
  ];
}
