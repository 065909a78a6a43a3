export interface Alert {
  /** Also the heading of its recipe in docs/alerts.md. */
  name: string;
  /** Tells apart the rules that share a name. */
  part?: string;
  /** `critical` if the site is down or data is being lost, `warning` if that will come. */
  severity: "critical" | "warning" | "none";
  expr: string;
  /** How long `expr` must hold. Each is longer than a reboot, a roll or an upgrade makes it hold. */
  for: string;
  /** One sentence, as a template of Prometheus. */
  summary: string;
}

/** The CronJob with this name, if its last run has not succeeded so far. */
export function lastRunUnfinished(name: string): string {
  const [scheduled, succeeded] = ["schedule", "successful"].map(
    (event) => `kube_cronjob_status_last_${event}_time{cronjob="${name}"}`,
  );
  return `(${scheduled} unless ${succeeded} >= ${scheduled})`;
}
