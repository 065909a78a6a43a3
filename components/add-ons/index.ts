import type * as pulumi from "@pulumi/pulumi";
import { switchedOn } from "../../plan/services/add-on";
import { autoscaler } from "./autoscaler";
import { certManager } from "./cert-manager";
import type { AddOn, Installation, Installed, Preparation } from "./contract";
import { csi } from "./csi";
import { dns } from "./dns";
import { etcdSnapshots } from "./etcd-snapshots";
import { ingress } from "./ingress";
import { monitoring } from "./monitoring";
import { reboots } from "./reboots";

export const ADD_ONS: AddOn[] = [csi, etcdSnapshots, reboots, dns, certManager, ingress, monitoring, autoscaler];

/** Declares what add-ons need to outlive the servers. The fleet must depend on the result. */
export const prepareAddOns = (stack: Preparation): pulumi.Resource[] =>
  switchedOn(ADD_ONS, stack.config).flatMap((addOn) => addOn.beforeServers?.(stack) ?? []);

/** Declares every add-on that config switches on. */
export function installAddOns(stack: Installation): Installed {
  const all = switchedOn(ADD_ONS, stack.config).flatMap((addOn) => addOn.install?.(stack) ?? []);
  return {
    resources: all.flatMap(({ resources }) => resources),
    claims: Object.fromEntries(all.flatMap(({ claims }) => Object.entries(claims ?? {}))),
  };
}
