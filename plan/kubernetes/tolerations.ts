import type { V1Taint, V1Toleration } from "@kubernetes/client-node";
import type { Taint } from "../../config/values/scheduling";

export function toToleration({ key, value, effect }: Taint) {
  return value ? { key, operator: "Equal", value, effect } : { key, operator: "Exists", effect };
}

const matches = (taint: V1Taint, { key, operator, value = "", effect }: V1Toleration): boolean =>
  (!effect || effect === taint.effect) &&
  (!key || key === taint.key) &&
  (operator === "Exists" || value === (taint.value ?? ""));

/** Whether none of these taints keeps a pod with these tolerations off a node. */
export const toleratesAll = (tolerations: V1Toleration[] = [], taints: V1Taint[] = []): boolean =>
  taints.every((taint) => taint.effect === "PreferNoSchedule" || tolerations.some((one) => matches(taint, one)));
