/** Deployments, Jobs and Services from one description, so that labels, selectors and restarts cannot disagree. */
import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { OFF_AUTOSCALED_NODES } from "../../plan/kubernetes/affinity";
import { toToleration } from "../../plan/kubernetes/tolerations";
import type { WorkloadPlan } from "../../plan/services/workloads";
import { checksum, secretKeysOf, toEnvVars, type Env } from "./env";
import { toQuantities } from "./resources";
import type { Scope } from "./scope";

import core = k8s.types.input.core.v1;

export type Container = Omit<core.Container, "env" | "resources"> & { env?: Env };

export interface Pod {
  /** The object's name, and the value of its pods' `app` label. */
  name: string;
  labels?: Record<string, string>;
  size: WorkloadPlan;
  /** Whether users' agents run in it. Every other pod has the platform's priority. */
  runsAgents?: boolean;
  container: Container;
  initContainers?: Container[];
  /** A pod gets a token only if it names a service account. */
  spec?: Pick<
    core.PodSpec,
    | "affinity"
    | "volumes"
    | "securityContext"
    | "serviceAccountName"
    | "terminationGracePeriodSeconds"
    | "priorityClassName"
  >;
  /** What else, beside the secrets in its environment, the pod reads only at its start. */
  restartOn?: pulumi.Input<string>[];
  dependsOn?: pulumi.Resource[];
}

export interface DeploymentSpec extends Pod {
  /**
   * - `single`: one pod with a single-writer volume, stopped before its successor starts
   * - `spread`: several pods, on different nodes where possible
   * - `external`: as `spread`, but someone else sets the count and the strategy
   */
  scaling: "single" | "spread" | "external";
  annotations?: Record<string, pulumi.Input<string>>;
}

export interface Workload {
  resource: k8s.apps.v1.Deployment;
  selector: Record<string, string>;
}

/** Allows five minutes to start, then takes a pod out of service after 15 s of failure and restarts it after 2 min. */
export function probes(ready: core.Probe, alive: core.Probe = ready) {
  return {
    startupProbe: { ...alive, periodSeconds: 3, timeoutSeconds: 3, failureThreshold: 100 },
    readinessProbe: { ...ready, periodSeconds: 5, timeoutSeconds: 4, failureThreshold: 3 },
    livenessProbe: { ...alive, periodSeconds: 20, timeoutSeconds: 10, failureThreshold: 6 },
  };
}

function toContainer({ env, ...container }: Container, size: WorkloadPlan): core.Container {
  return {
    imagePullPolicy: "IfNotPresent",
    // With this, a step that runs a Job can say why it failed.
    terminationMessagePolicy: "FallbackToLogsOnError",
    ...container,
    env: env && toEnvVars(env),
    resources: {
      requests: toQuantities(size),
      limits: toQuantities({ cpuMilli: size.cpuLimitMilli, memoryMib: size.memoryLimitMib }),
    },
  };
}

const selectorOf = (pod: Pod): Record<string, string> => ({ app: pod.name, ...pod.labels });
const secretsOf = (pod: Pod) =>
  [...(pod.initContainers ?? []), pod.container].flatMap((one) => secretKeysOf(one.env ?? {}));

/** What changes in a pod's template when something that it reads at its start does. */
export function restartAnnotations(pod: Pod): Record<string, pulumi.Output<string>> | undefined {
  const read = [...secretsOf(pod).map(({ digest }) => digest), ...(pod.restartOn ?? [])];
  return read.length > 0 ? { "clawfleet/checksum": checksum(read) } : undefined;
}

export function podTemplate(pod: Pod, more: Partial<core.PodSpec> = {}): core.PodTemplateSpec {
  const { size, container, initContainers } = pod;
  const holding = size.autoscaled === "hold" && { "cluster-autoscaler.kubernetes.io/safe-to-evict": "false" };
  const annotations = restartAnnotations(pod);
  return {
    metadata: { labels: selectorOf(pod), annotations: holding ? { ...annotations, ...holding } : annotations },
    spec: {
      automountServiceAccountToken: pod.spec?.serviceAccountName !== undefined,
      // A Service named mysql would otherwise set MYSQL_PORT to a URL, and one named minio MINIO_PORT.
      enableServiceLinks: false,
      nodeSelector: Object.keys(size.nodeSelector).length > 0 ? size.nodeSelector : undefined,
      tolerations: size.tolerates.length > 0 ? size.tolerates.map(toToleration) : undefined,
      ...(size.autoscaled === "avoid" && { affinity: OFF_AUTOSCALED_NODES }),
      initContainers: initContainers?.map((one) => toContainer(one, size)),
      containers: [toContainer(container, size)],
      ...pod.spec,
      ...more,
    },
  };
}

const priorityOf = (scope: Scope, pod: Pod) =>
  pod.runsAgents || pod.spec?.priorityClassName ? undefined : scope.priority();

function templateIn(scope: Scope, pod: Pod, more: Partial<core.PodSpec>): core.PodTemplateSpec {
  const priority = priorityOf(scope, pod);
  return podTemplate(pod, { ...(priority && { priorityClassName: priority.name }), ...more });
}

/**
 * The provider would copy a pod's last log lines unmasked into the output and the state, so they are kept out of its
 * status. A runtime's template stays as released, since any change restarts every Lite instance.
 */
function withLogsKept(pod: Pod): Pod {
  if (pod.runsAgents) return pod;
  const kept = (one: Container): Container => ({ ...one, terminationMessagePolicy: undefined });
  return { ...pod, container: kept(pod.container), initContainers: pod.initContainers?.map(kept) };
}

function optionsOf(scope: Scope, pod: Pod): pulumi.CustomResourceOptions {
  const priority = priorityOf(scope, pod);
  const secrets = new Set(secretsOf(pod).map(({ secret }) => secret));
  // The first pull of an image takes minutes.
  const customTimeouts = { create: "20m", update: "20m" };
  return scope.options({
    dependsOn: [...secrets, ...(priority ? [priority.resource] : []), ...(pod.dependsOn ?? [])],
    customTimeouts,
  });
}

export function deployment(scope: Scope, spec: DeploymentSpec): Workload {
  const { name, scaling, size, annotations } = spec;
  const selector = selectorOf(spec);
  const matching = { matchLabels: selector };
  const rollout = {
    single: { replicas: 1, strategy: { type: "Recreate" } },
    spread: {
      replicas: size.replicas,
      strategy: { type: "RollingUpdate", rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } },
    },
    external: {},
  }[scaling];
  const topologySpreadConstraints =
    scaling === "single"
      ? undefined
      : ["kubernetes.io/hostname", "topology.kubernetes.io/zone"].map((topologyKey) => ({
          topologyKey,
          maxSkew: 1,
          whenUnsatisfiable: "ScheduleAnyway",
          labelSelector: matching,
          // Counts each revision apart, or a rollout would leave the new pods bunched where the old ones were not.
          matchLabelKeys: ["pod-template-hash"],
        }));
  const resource = new k8s.apps.v1.Deployment(
    scope.name(name),
    {
      metadata: scope.metadata(name, { labels: selector, annotations }),
      spec: {
        ...rollout,
        selector: matching,
        template: templateIn(scope, withLogsKept(spec), { topologySpreadConstraints }),
      },
    },
    optionsOf(scope, spec),
  );
  if (scaling !== "single") {
    // With maxUnavailable, a lone pod never blocks a drain.
    const budget = { selector: matching, maxUnavailable: 1, unhealthyPodEvictionPolicy: "AlwaysAllow" };
    new k8s.policy.v1.PodDisruptionBudget(
      scope.name(name),
      { metadata: scope.metadata(name), spec: budget },
      scope.options(),
    );
  }
  return { resource, selector };
}

/** Runs to its end once, and again whenever its description changes or its last run failed. */
export function job(scope: Scope, pod: Pod): k8s.batch.v1.Job {
  return new k8s.batch.v1.Job(
    scope.name(pod.name),
    {
      metadata: scope.metadata(pod.name, { annotations: { "pulumi.com/replaceUnready": "true" } }),
      // Never two pods at once, not even while a failed one stops.
      spec: {
        backoffLimit: 4,
        podReplacementPolicy: "Failed",
        template: templateIn(scope, withLogsKept(pod), { restartPolicy: "Never" }),
      },
    },
    optionsOf(scope, pod),
  );
}

/**
 * Runs on a schedule in UTC, one at a time. A run that takes longer than `seconds` is ended, or it would block all
 * later ones.
 */
export function cronJob(scope: Scope, pod: Pod, schedule: string, seconds: number): k8s.batch.v1.CronJob {
  const spec = {
    backoffLimit: 2,
    activeDeadlineSeconds: seconds,
    template: templateIn(scope, pod, { restartPolicy: "Never" }),
  };
  return new k8s.batch.v1.CronJob(
    scope.name(pod.name),
    {
      metadata: scope.metadata(pod.name),
      spec: { schedule, timeZone: "Etc/UTC", concurrencyPolicy: "Forbid", jobTemplate: { spec } },
    },
    optionsOf(scope, pod),
  );
}

/**
 * Tells the provider not to wait for an object. For a Service whose pods are awaited anyway, that saves ten seconds.
 */
export const NO_WAIT = { "pulumi.com/skipAwait": "true" };

export function service(
  scope: Scope,
  name: string,
  { resource, selector }: Workload,
  spec: core.ServiceSpec,
  annotations: Record<string, string> = {},
) {
  return new k8s.core.v1.Service(
    scope.name(name),
    { metadata: scope.metadata(name, { annotations: { ...annotations, ...NO_WAIT } }), spec: { selector, ...spec } },
    scope.options({ dependsOn: [resource] }),
  );
}
