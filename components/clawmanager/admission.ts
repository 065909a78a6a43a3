/**
 * Admission policies, which say what RBAC cannot: where the app may write, and what may run there. They match
 * namespaces by name, so they also cover those that are made later.
 */
import type * as pulumi from "@pulumi/pulumi";
import { priorityClassOf } from "../../plan/kubernetes/priority";
import { NAMESPACE, NAMESPACE_PREFIX, PODS, SERVICE_ACCOUNT } from "../../plan/names/clawmanager";
import { TENANT_LABEL, TENANT_OBJECT } from "../../plan/names/tenants";
import { Step } from "../base/step";
import { enforce, matching, type PolicySpec } from "../kubernetes/admission";
import { checksum } from "../kubernetes/env";
import type { Scope } from "../kubernetes/scope";
import type { ClawManagerInFull } from "./args";

const isUserNamespace = (name: string): string => `${name}.matches('^${NAMESPACE_PREFIX}-user-[0-9]+$')`;
const HERE = "request.?namespace.orValue('')";
const IN_OUR_NAMESPACES = { name: "ours", expression: `${HERE} == '${NAMESPACE}' || ${isUserNamespace(HERE)}` };

const isMarked = (namespace: string): string => `'${TENANT_LABEL}' in ${namespace}.metadata.?labels.orValue({})`;

/**
 * Each upgrade adds -u<id> to the name of the Deployment that it copies, cut to 63 characters. The pods must have that
 * name as their `app` label, or they could pass for MySQL's.
 */
const UPGRADE_POOLS = `${HERE} == '${NAMESPACE}' && variables.kind == 'deployments' &&
  variables.target.matches('^${PODS.openclaw}(-u[0-9]*)+$') &&
  (request.operation == 'DELETE' || dyn(object).spec.template.metadata.labels[?'app'].orValue('') == variables.target)`;

const appScope = (upgradePools = false): PolicySpec => ({
  matchConstraints: matching(["*"], ["*"], ["*/*"]),
  matchConditions: [
    { name: "app", expression: `request.userInfo.username == 'system:serviceaccount:${NAMESPACE}:${SERVICE_ACCOUNT}'` },
  ],
  variables: [
    { name: "kind", expression: "request.resource.resource" },
    { name: "target", expression: "request.?name.orValue('')" },
  ],
  validations: [
    {
      expression: [
        isUserNamespace(HERE),
        `variables.kind == 'namespaces' && ${isUserNamespace("variables.target")}`,
        `variables.kind == 'persistentvolumes' && request.operation == 'DELETE' &&
          ${isUserNamespace("oldObject.spec.?claimRef.?namespace.orValue('')")}`,
        `${HERE} == '${NAMESPACE}' && (
          variables.kind == 'leases' ||
          variables.kind == 'deployments' && request.operation == 'UPDATE' &&
            variables.target in ['${PODS.openclaw}', '${PODS.hermes}', '${PODS.skillScanner}'] ||
          request.operation == 'CONNECT' && variables.target.matches('^(${PODS.openclaw}|${PODS.hermes})-'))`,
        ...(upgradePools ? [UPGRADE_POOLS] : []),
        // Asking "can I?" and "who am I?" counts as a create.
        "variables.kind.startsWith('selfsubject')",
      ].join(" ||\n"),
      message:
        "ClawManager may change only its users' namespaces and its own runtimes" +
        (upgradePools ? "" : "; its upgrades of OpenClaw need app.upgradePools"),
      reason: "Forbidden",
    },
    {
      expression: `variables.kind == 'networkpolicies' ? variables.target != '${TENANT_OBJECT}' :
        variables.kind != 'namespaces' || !(${isMarked("dyn(object)")})`,
      message: "ClawManager may not remove the fence of a user's namespace, or mark one as fenced",
      reason: "Forbidden",
    },
  ],
});

/** The capabilities that the container runtime grants anyway. */
const ORDINARY_CAPABILITIES =
  "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT";
/**
 * The kinds of volume that pods may have. The kubelet would mount NFS, iSCSI and CSI volumes from the host, past every
 * network policy.
 */
const SAFE_VOLUMES = "configMap secret emptyDir persistentVolumeClaim projected downwardAPI";

/** The app cannot pass a runtime off as the platform: a selector never changes, and a copy's label must be its name. */
const IS_PLATFORM = `${HERE} == '${NAMESPACE}' && variables.priority == '${priorityClassOf(NAMESPACE)}' &&
  !variables.app.matches('^(${PODS.openclaw}|${PODS.hermes})')`;

const forbid = (what: string, unless: string) => ({
  expression: unless,
  message: `${what} are not allowed in ClawManager's namespaces`,
  reason: "Forbidden",
});

/**
 * These rules are close to Pod Security's baseline, which itself would refuse OpenClaw's unconfined seccomp and
 * AppArmor.
 */
const POD_SAFETY: PolicySpec = {
  // Deployments are checked too, so that the app is told at once and not left with one that never gets a pod.
  matchConstraints: matching(["CREATE", "UPDATE"], ["", "apps"], ["pods", "pods/ephemeralcontainers", "deployments"]),
  matchConditions: [IN_OUR_NAMESPACES],
  variables: [
    { name: "pod", expression: "request.kind.kind == 'Pod' ? dyn(object).spec : dyn(object).spec.template.spec" },
    {
      name: "app",
      expression:
        "(request.kind.kind == 'Pod' ? dyn(object) : dyn(object).spec.template).metadata.?labels[?'app'].orValue('')",
    },
    { name: "priority", expression: "variables.pod.?priorityClassName.orValue('')" },
    {
      name: "containers",
      expression:
        "variables.pod.containers + variables.pod.?initContainers.orValue([]) + variables.pod.?ephemeralContainers.orValue([])",
    },
  ],
  validations: [
    forbid("Privileged containers", "variables.containers.all(c, !c.?securityContext.?privileged.orValue(false))"),
    forbid(
      "The host's network, processes and IPC",
      ["hostNetwork", "hostPID", "hostIPC"].map((field) => `!variables.pod.?${field}.orValue(false)`).join(" && "),
    ),
    forbid("Host ports", "variables.containers.all(c, c.?ports.orValue([]).all(p, p.?hostPort.orValue(0) == 0))"),
    forbid(
      "Host paths and volumes that the host mounts",
      `variables.pod.?volumes.orValue([]).all(v, ${SAFE_VOLUMES.split(" ")
        .map((type) => `has(v.${type})`)
        .join(" || ")})`,
    ),
    forbid(
      "Added capabilities",
      `variables.containers.all(c, c.?securityContext.?capabilities.?add.orValue([]).all(
        name, name in ${JSON.stringify(ORDINARY_CAPABILITIES.split(" "))}))`,
    ),
    forbid("Priority classes", `variables.priority == '' || ${IS_PLATFORM}`),
  ],
};

/** An external IP would capture other pods' traffic to that address, and a node port would pass by the edge. */
const SERVICE_SAFETY: PolicySpec = {
  matchConstraints: matching(["CREATE", "UPDATE"], [""], ["services"]),
  matchConditions: [IN_OUR_NAMESPACES],
  validations: [
    forbid(
      "Node ports, load balancers and external IPs",
      "!(object.spec.type in ['NodePort', 'LoadBalancer']) && size(object.spec.?externalIPs.orValue([])) == 0",
    ),
  ],
};

/** Claims too, since a claim is what the app makes first, and its user then sees this message. */
const TENANT_PREPARED: PolicySpec = {
  matchConstraints: matching(["CREATE"], ["", "apps"], ["pods", "deployments", "persistentvolumeclaims"]),
  matchConditions: [{ name: "tenant", expression: isUserNamespace(HERE) }],
  validations: [
    {
      expression: isMarked("dyn(namespaceObject)"),
      message: "This user's namespace has no network policy and quota yet; an operator must run pulumi up",
      reason: "Forbidden",
    },
  ],
};

/** @param preparing what fences the namespaces. A live stack's desktops could not restart if the rule came before it. */
export const requirePreparedTenants = (scope: Scope, preparing: pulumi.Resource): pulumi.Resource =>
  enforce(scope, "clawmanager-tenant-prepared", TENANT_PREPARED, [preparing]);

export function createAdmission(scope: Scope, { clusterAdmin, upgradePools }: ClawManagerInFull): pulumi.Resource[] {
  const policies = {
    "clawmanager-pod-safety": POD_SAFETY,
    "clawmanager-service-safety": SERVICE_SAFETY,
    ...(!clusterAdmin && { "clawmanager-app-scope": appScope(upgradePools) }),
  };
  const bindings = Object.entries(policies).map(([name, spec]) => enforce(scope, name, spec));
  const inputs = { revision: checksum([JSON.stringify(policies)]) };
  return [
    ...bindings,
    new Step("AdmissionSettled", scope.name("admission"), inputs, { parent: scope.parent, dependsOn: bindings }),
  ];
}
