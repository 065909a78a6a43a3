import * as pulumi from "@pulumi/pulumi";
import type { Leaver } from "../../operations/nodes/member.step";
import { nodeServers, type Facts } from "../../plan/checks/facts";
import { clusterSettings, type Invariants } from "../../plan/checks/invariants";
import type { LiveFleet } from "../../plan/fleet/project";
import { Step } from "../base/step";
import type { HetznerObjects } from "../fleet/scope";

export interface GuardArgs {
  invariants: Invariants;
  /** What the stack has now. @default what the last run meant it to have */
  live?: pulumi.Input<Facts>;
}

/** Refuses edits that a live stack cannot take. Whatever depends on it is not touched after a refusal. */
export class Guard extends Step<"Guard"> {
  constructor(name: string, args: GuardArgs, opts: pulumi.CustomResourceOptions = {}) {
    super("Guard", name, args, opts);
  }
}

export interface GateArgs {
  invariants: Invariants;
  fleet: LiveFleet;
  /** Whether the cluster answered when the run began. */
  answered: pulumi.Input<boolean>;
}

/** Stops an `up` before it applies edits that the guard could not check. Whatever is in the cluster depends on it. */
export class Gate extends Step<"Gate"> {
  constructor(name: string, { invariants, fleet, answered }: GateArgs, opts: pulumi.CustomResourceOptions) {
    const leaving = nodeServers(fleet).flatMap((server) => (server.name in invariants.nodes ? [] : server.name));
    const blind = pulumi.runtime.isDryRun()
      ? undefined
      : pulumi.output(answered).apply((yes) => (yes ? undefined : { founded: fleet.founded, leaving }));
    super("Gate", name, { settings: clusterSettings(invariants), blind }, opts);
  }
}

export interface FinalCheckArgs {
  live: LiveFleet;
  declared: HetznerObjects;
  /** The cluster's `removals`. */
  removals?: Removals;
}

/** The nodes that the final check takes out of the cluster, since no Member would. */
export interface Removals {
  leavers: pulumi.Output<Omit<Leaver, "kubeconfig">[] | undefined>;
  kubeconfig: pulumi.Output<string | undefined>;
}

/** The last resource, and so the first that `destroy` meets. While it is protected, nothing is deleted. */
export class FinalCheck extends Step<"Seal"> {
  constructor(name: string, { live, declared, removals }: FinalCheckArgs, opts: pulumi.CustomResourceOptions) {
    const ids = Object.entries(declared).map(([key, { id, urn }]) => [key, { id, urn }] as const);
    super("Seal", name, { declared: Object.fromEntries(ids), existing: live.objects, ...removals }, opts);
  }
}
