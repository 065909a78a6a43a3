import * as pulumi from "@pulumi/pulumi";
import { describeError } from "../../operations/base/wait";
import { nodeServers, type Facts } from "../../plan/checks/facts";
import { EMPTY_CLUSTER, type LiveCluster } from "../../plan/live/cluster";
import { factsOf } from "../../plan/live/facts-of";
import type { Live } from "../base/live";
import { Trust } from "../trust";
import type { LoadedPlan } from "./load-plan";

/** What a stack has before anything is changed. */
export interface Found {
  seen: Live;
  /** What the guard judges edits by. */
  facts: pulumi.Output<Facts>;
  /** A fleet's keys, which come before the guard since only they open its cluster. No edit changes them. */
  trust?: Trust;
}

async function warnUnseen(reason: string): Promise<undefined> {
  await pulumi.log.warn(
    `The cluster does not answer (${reason}), so this run has not checked the claims' sizes and classes, the ` +
      "versions of Longhorn, the app and MySQL, the object store in use, or what a failed run has left on the nodes. " +
      "`pulumi up` goes on at Hetzner, but stops before it changes any of those or removes a node. " +
      "Run it again once the cluster answers.",
  );
  return undefined;
}

/** Looks at the stack's cluster, and changes nothing in it. */
export function findLive({ config, plan, look }: LoadedPlan, opts: pulumi.ComponentResourceOptions): Found {
  const found = (source: pulumi.Input<LiveCluster | undefined>, servers: string[]) => {
    // The kubeconfig is a secret, but what it has read is none.
    const seen = pulumi.unsecret(pulumi.output(source)) as Live;
    return { seen, facts: seen.apply((now) => factsOf(now, servers)) };
  };
  // The plan has just read the user's cluster, so a failure here is an error like any other.
  if (plan.kind === "own") return found(look(plan.own.kubeconfig, config), []);

  const trust = new Trust(
    "trust",
    { fleet: config.name, kubeconfigGeneration: config.access.kubeconfigGeneration },
    opts,
  );
  const servers = nodeServers(plan.live).map(({ name }) => name);
  const { apiAddress } = plan.live;
  if (servers.length === 0) return { ...found(EMPTY_CLUSTER, servers), trust };
  if (!apiAddress) return { ...found(warnUnseen("it has no public address"), servers), trust };
  const seen = trust
    .kubeconfig("pulumi", apiAddress)
    .apply((kubeconfig) => look(kubeconfig, config).catch((error: unknown) => warnUnseen(describeError(error))));
  return { ...found(seen, servers), trust };
}
