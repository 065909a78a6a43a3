import type { MonitoringPlan } from "../plan";
import { backupAlerts } from "./backups";
import { nodeAlerts } from "./nodes";
import { ownAlerts } from "./self";
import { SITE_ALERTS } from "./site";
import { storageAlerts } from "./storage";
import { workloadAlerts } from "./workloads";

/** Prometheus's file of rules for a stack. */
export function ruleFile(plan: MonitoringPlan) {
  const alerts = [backupAlerts, storageAlerts, nodeAlerts, workloadAlerts, () => SITE_ALERTS, ownAlerts];
  const rules = alerts
    .flatMap((of) => of(plan))
    .map(({ name, part, severity, expr, summary, for: wait }) => ({
      alert: name,
      expr: expr.replace(/\s+/g, " "),
      for: wait,
      labels: { severity, ...(part && { part }) },
      annotations: { summary, runbook_url: `${plan.recipesUrl}#${name.toLowerCase()}` },
    }));
  return { groups: [{ name: "clawfleet", rules }] };
}
