import * as pulumi from "@pulumi/pulumi";
import type { MonitoringConfig } from "../../../config/schema/monitoring";
import { Scope } from "../../kubernetes/scope";
import { runAlertmanager } from "./alertmanager";
import type { MonitoringPlan } from "./plan";
import { MONITORING_NAMESPACE } from "./plan/names";
import { runPrometheus } from "./prometheus";
import { runStateMetrics } from "./state-metrics";
import { fence } from "./traffic";

export interface MonitoringArgs {
  plan: MonitoringPlan;
  config: MonitoringConfig;
  /** A random secret to mix into the checksums of the receivers' addresses. */
  salt: pulumi.Output<string>;
}

function* warningsOf({ webhook, slack, email, heartbeat }: MonitoringConfig): Iterable<string> {
  if (![webhook, slack, email].some(Boolean))
    yield "No alert reaches anyone. Set monitoring.webhook, monitoring.slack or monitoring.email.";
  if (!heartbeat) yield "A dead cluster sends no alert, so nobody would be told of it. Set monitoring.heartbeat.";
}

/** Prometheus, Alertmanager and kube-state-metrics. */
export class Monitoring extends pulumi.ComponentResource {
  constructor(name: string, { plan, config, salt }: MonitoringArgs, opts: pulumi.ComponentResourceOptions = {}) {
    super("clawfleet:index:Monitoring", name, {}, opts);
    for (const warning of warningsOf(config)) void pulumi.log.warn(warning, this);
    const scope = new Scope(this, name, MONITORING_NAMESPACE, opts);
    const policies = fence(scope, plan, config.remoteWrite !== undefined);
    runStateMetrics(scope, plan, config.images.kubeStateMetrics, policies);
    runAlertmanager(scope, config, salt, policies);
    runPrometheus(scope, plan, config, salt, policies);
    this.registerOutputs({});
  }
}
