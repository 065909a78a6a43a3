/** The table of config sections. A section is one top-level key of the project's namespace, such as `backups`. */
import type { z } from "zod";
import type { Problem } from "../values/problems";
import { access, ACCESS_RULES } from "./access";
import { AGENT_POOL_RULES } from "./agent-pools";
import { app } from "./app";
import { APP_ACCESS_RULES } from "./app-access";
import { AUTOSCALE_RULES } from "./autoscale";
import { autoscaler, AUTOSCALER_RULES } from "./autoscaler";
import { backups } from "./backups";
import { BALANCER_RULES, loadBalancers } from "./balancers";
import { capacity, CAPACITY_RULES } from "./capacity";
import { confirm } from "./confirm";
import { CONTROL_PLANE_RULES, controlPlane } from "./control-plane";
import { csi, CSI_RULES } from "./csi";
import { dns, DNS_RULES } from "./dns";
import { domain } from "./domain";
import { ingress } from "./ingress";
import { k3s } from "./k3s";
import { monitoring, MONITORING_RULES, MONITORING_SECRETS } from "./monitoring";
import { name } from "./name";
import { network, NETWORK_RULES } from "./network";
import { NODE_POOL_RULES, nodePools } from "./node-pools";
import { NODE_RULES, nodes } from "./nodes";
import { objectStorage } from "./object-storage";
import { cluster, CLUSTER_RULES } from "./own-cluster";
import { protect } from "./protect";
import { REBOOT_RULES, reboots } from "./reboots";
import { registries, REGISTRY_RULES } from "./registries";
import { release, RELEASE_RULES } from "./release";
import { restore, RESTORE_RULES } from "./restore";
import type { Rule } from "./rule";
import { SECRET_RULES, secretGenerations, secrets } from "./secrets";
import { storage, STORAGE_RULES } from "./storage";
import { tenants } from "./tenants";
import { timeouts } from "./timeouts";
import { tls, TLS_RULES } from "./tls";
import { WORKLOAD_RULES, workloads } from "./workloads";

interface Section {
  schema: z.ZodType;
  /** What must hold across keys, also across those of other sections. */
  rules?: Rule[];
  /** Whether it needs servers that clawfleet makes, and so is refused beside `cluster`. */
  fleetOnly?: boolean;
  /** The keys within it that the program keeps secret in state; `*` is any key. Encrypting another gets a warning. */
  secret?: string[];
}

/** A new section is a file beside this one and a line here. The reference page lists them in this order. */
const TABLE = {
  name: { schema: name },
  network: { schema: network, rules: NETWORK_RULES, fleetOnly: true },
  controlPlane: { schema: controlPlane, rules: CONTROL_PLANE_RULES, fleetOnly: true },
  nodePools: { schema: nodePools, rules: [...NODE_POOL_RULES, ...AUTOSCALE_RULES], fleetOnly: true },
  autoscaler: { schema: autoscaler, rules: AUTOSCALER_RULES, fleetOnly: true, secret: ["token"] },
  loadBalancers: { schema: loadBalancers, rules: BALANCER_RULES, fleetOnly: true },
  nodes: { schema: nodes, rules: NODE_RULES, fleetOnly: true },
  k3s: { schema: k3s, fleetOnly: true },
  registries: { schema: registries, rules: REGISTRY_RULES, fleetOnly: true, secret: ["*.username", "*.password"] },
  reboots: { schema: reboots, rules: REBOOT_RULES, fleetOnly: true },
  access: { schema: access, rules: ACCESS_RULES },
  storage: { schema: storage, rules: STORAGE_RULES },
  csi: { schema: csi, rules: CSI_RULES, fleetOnly: true, secret: ["token"] },
  workloads: { schema: workloads, rules: WORKLOAD_RULES },
  objectStorage: { schema: objectStorage, secret: ["accessKey", "secretKey"] },
  app: { schema: app, rules: [...AGENT_POOL_RULES, ...APP_ACCESS_RULES], secret: ["env"] },
  capacity: { schema: capacity, rules: CAPACITY_RULES },
  tenants: { schema: tenants },
  secrets: { schema: secrets, rules: SECRET_RULES, secret: ["*"] },
  secretGenerations: { schema: secretGenerations },
  domain: { schema: domain.optional() },
  tls: { schema: tls, rules: TLS_RULES, secret: ["certificate", "privateKey"] },
  dns: { schema: dns, rules: DNS_RULES, fleetOnly: true },
  ingress: { schema: ingress },
  protect: { schema: protect },
  confirm: { schema: confirm },
  release: { schema: release, rules: RELEASE_RULES },
  timeouts: { schema: timeouts },
  backups: { schema: backups, secret: ["accessKey", "secretKey"] },
  restore: { schema: restore, rules: RESTORE_RULES, secret: ["kit", "passphrase", "accessKey", "secretKey"] },
  monitoring: { schema: monitoring, rules: MONITORING_RULES, secret: MONITORING_SECRETS },
  cluster: { schema: cluster, rules: CLUSTER_RULES, secret: ["kubeconfig"] },
};

type Schemas = { [Key in keyof typeof TABLE]: (typeof TABLE)[Key]["schema"] };

/** A stack's validated config. CPU is in thousandths of a core, memory in MiB, volumes in GiB. */
export type Config = { [Key in keyof Schemas]: z.output<Schemas[Key]> };
export type WorkloadName = keyof Config["workloads"];
export type VolumeName = keyof Config["storage"]["volumes"];

const entries = Object.entries<Section>(TABLE);

/** Each section's schema. They are parsed apart, so that one bad key hides no other's problems. */
export const SECTIONS = Object.fromEntries(entries.map(([key, { schema }]) => [key, schema])) as Schemas;

export const FLEET_ONLY = entries.filter(([, { fleetOnly }]) => fleetOnly).map(([key]) => key);

/** The paths of the keys that are kept secret, such as `["backups", "secretKey"]`. */
export const KEPT_SECRET = entries.flatMap(([name, { secret = [] }]) => secret.map((key) => [name, ...key.split(".")]));

/** Runs every rule that can be judged from these sections. */
export function ruleProblemsOf(valid: Partial<Config>, typed?: Record<string, unknown>): Problem[] {
  return entries.flatMap(([, { rules = [] }]) => rules.flatMap((rule) => rule(valid, typed)));
}
