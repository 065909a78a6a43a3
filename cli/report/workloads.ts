/** Which pods are replaced. A new replica count starts or stops some, but restarts none. */
import { isDeepStrictEqual } from "node:util";
import { at, textAt, type EngineStep } from "./preview";

export interface Restart {
  name: string;
  effect: string;
  causes: string[];
}

const WORKLOADS = ["Deployment", "StatefulSet", "DaemonSet", "Job"];
const TEMPLATE = "spec.template";

export function objectName({ old, name }: EngineStep): string {
  const [namespace, own] = ["namespace", "name"].map((key) => textAt(old?.inputs, "metadata", key));
  return own ? [namespace, own].filter(Boolean).join("/") : name;
}

function changedInTemplate({ paths, old, new: next }: EngineStep): string[] {
  // The provider's list of changes is preferred, since it can compare secret values and we cannot.
  if (paths) return paths.filter((path) => path === "spec" || path.startsWith(TEMPLATE));
  const [before, after] = [old, next].map((state) => at(state?.inputs, "spec", "template"));
  return isDeepStrictEqual(before, after) ? [] : [TEMPLATE];
}

function causeOf(path: string): string {
  if (path.endsWith(".image")) return "image";
  if (path.includes("clawfleet/checksum")) return "secrets or files that it reads";
  if (path.includes(".resources")) return "CPU or memory";
  return path.includes(".env") ? "environment" : "pod settings";
}

function effectOf({ kind, action, new: next }: EngineStep): string {
  if (action === "delete") return "is removed";
  if (kind === "Job") return "runs again";
  const stopsFirst = action === "replace" || at(next?.inputs, "spec", "strategy", "type") === "Recreate";
  return stopsFirst ? "stops, then starts" : "rolls";
}

export function restarts(steps: EngineStep[]): Restart[] {
  return steps
    .filter(({ kind, action }) => WORKLOADS.includes(kind) && action !== "same" && action !== "create")
    .flatMap((step) => {
      const causes = step.action === "delete" ? [] : [...new Set(changedInTemplate(step).map(causeOf))].sort();
      if (step.action === "update" && causes.length === 0) return [];
      return { name: objectName(step), effect: effectOf(step), causes };
    });
}
