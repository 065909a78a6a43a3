import { NAMESPACE } from "../../../../plan/names/clawmanager";
import type { MonitoringPlan } from "../plan";
import type { Alert } from "./alert";

/** Leaves out the label `node`, which moves with the volume's owner and would start the wait again. */
const byVolume = (series: string) => `max by (volume, pvc_namespace, pvc) (${series}) == 1`;
const VOLUME = "The volume of {{ $labels.pvc_namespace }}/{{ $labels.pvc }}";

const LONGHORN: Alert[] = [
  {
    name: "VolumeFaulted",
    severity: "critical",
    expr: byVolume('longhorn_volume_robustness{state="faulted"} or longhorn_volume_file_system_read_only'),
    for: "10m",
    summary: `${VOLUME} has no working replica, or has turned read-only.`,
  },
  {
    name: "VolumeDegraded",
    severity: "warning",
    expr: byVolume('longhorn_volume_robustness{state="degraded"}'),
    for: "2h",
    summary: `${VOLUME} has lacked a replica for two hours.`,
  },
  {
    name: "DiskFilling",
    part: "longhorn",
    severity: "warning",
    expr: "max by (node) (longhorn_disk_usage_bytes / (longhorn_disk_capacity_bytes > 0)) > 0.7",
    for: "1h",
    summary:
      "Longhorn's disk on {{ $labels.node }} is {{ $value | humanizePercentage }} full. From 75% it takes no new replica.",
  },
];

/** Only the platform's claims: a full desktop is its user's to tidy. */
const claim = (metric: string) =>
  `max by (persistentvolumeclaim) (kubelet_volume_stats_${metric}{namespace="${NAMESPACE}"})`;
const FREE = `${claim("available_bytes")} / ${claim("capacity_bytes")}`;

const EVERYWHERE: Alert[] = [
  {
    name: "ClaimFilling",
    severity: "warning",
    expr: `${FREE} < 0.1
      or (${FREE} < 0.3 and predict_linear(${claim("available_bytes")}[6h:5m], 2 * 86400) < 0)
      or ${claim("inodes_free")} / ${claim("inodes")} < 0.1`,
    for: "30m",
    summary:
      "The claim {{ $labels.persistentvolumeclaim }} will fill: {{ $value | humanizePercentage }} of its space or inodes is left.",
  },
  {
    name: "DiskFilling",
    part: "root",
    severity: "critical",
    expr: 'max by (node) (kube_node_status_condition{condition="DiskPressure", status="true"}) == 1',
    for: "10m",
    summary: "The root disk of {{ $labels.node }} is so full that Kubernetes evicts pods from it.",
  },
];

export const storageAlerts = ({ hasLonghorn }: MonitoringPlan): Alert[] => [
  ...(hasLonghorn ? LONGHORN : []),
  ...EVERYWHERE,
];
