import type { MonitoringImage } from "../../../../config/schema/monitoring";
import type { Room } from "../../../../plan/fleet/reservations";

export const MONITORING_NAMESPACE = "clawfleet-monitoring";

export interface Program {
  /** Of its Deployment, its Service and its job in Prometheus, and the value of its pod's `app` label. */
  name: string;
  port: number;
  requests: Room;
}

export const PROGRAMS: Record<MonitoringImage, Program> = {
  prometheus: { name: "prometheus", port: 9090, requests: { cpuMilli: 100, memoryMib: 256 } },
  alertmanager: { name: "alertmanager", port: 9093, requests: { cpuMilli: 10, memoryMib: 48 } },
  kubeStateMetrics: { name: "kube-state-metrics", port: 8080, requests: { cpuMilli: 20, memoryMib: 128 } },
};

/** The alert that fires while all is well. */
export const HEARTBEAT = "Heartbeat";
