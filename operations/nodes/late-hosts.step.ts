import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { isReady, nameOf } from "../../plan/kubernetes/objects";
import { autoscaledHosts, staleHosts, type WantedHost } from "../../plan/live/stale-hosts";
import { autoscaledLabel, SERVER_GROUP } from "../../plan/names/autoscaler";
import type { StepLogic } from "../base/step";
import type { HetznerApi } from "../hetzner/api";
import { connect, type Kube } from "../kubernetes/client";
import { ASK_HETZNER_MS } from "./hold";
import { readHosts, updateHosts, type HostUpdates } from "./host-update";

export interface Inputs extends HostUpdates {
  kubeconfig: string;
  groups: WantedHost[];
  /** As for Hosts. */
  driftAt?: number;
}

/** A server that is older and not yet Ready is not waited for. Should it still join, the next run updates it. */
const BOOT_SECONDS = 300;

const server = z.object({ name: z.string(), created: z.coerce.date(), labels: z.record(z.string(), z.string()) });

/** Waits for the servers that these groups have now, until each is Ready, gone or too old. */
async function awaitBoots(hetzner: HetznerApi, kube: Kube, { host, seconds }: Inputs, groups: string[]): Promise<void> {
  const list = () => hetzner.list("servers", server, autoscaledLabel(host.fleet));
  const servers = (await list()).filter(({ labels }) => groups.includes(labels[SERVER_GROUP] ?? ""));
  let askedAt = Date.now();
  let booting = servers.map(({ name, created }) => {
    const age = hetzner.now * 1000 - Number(created);
    return { name, until: askedAt + Math.min(BOOT_SECONDS, seconds) * 1000 - age };
  });
  for (;;) {
    const ready = (await readHosts(kube, seconds)).live.filter(isReady).map(nameOf);
    booting = booting.filter(({ name, until }) => !ready.includes(name) && Date.now() < until);
    if (booting.length === 0) return;
    await sleep(2000);
    if (Date.now() - askedAt < ASK_HETZNER_MS) continue;
    const existing = (await list()).map(({ name }) => name);
    booting = booting.filter(({ name }) => existing.includes(name));
    askedAt = Date.now();
  }
}

/**
 * Updates the autoscaled nodes that Hosts has missed. The autoscaler gets new user data only after Hosts, so what it
 * has ordered until then boots with the old.
 */
export const lateHosts: StepLogic<Inputs> = {
  incidental: ["kubeconfig", "host", "nodes", "maxUnavailable", "image", "seconds"],

  async apply(inputs, olds, { hetzner }) {
    const { groups, driftAt, seconds } = inputs;
    const hasChanged = ({ name, revision }: WantedHost) =>
      olds?.groups.some((old) => old.name === name && old.revision !== revision) ?? false;
    // With drift, the autoscaler may have had the user data of a run that failed.
    const changed = groups.filter((group) => driftAt !== undefined || hasChanged(group)).map(({ name }) => name);
    if (changed.length === 0) return {};
    const kube = await connect(inputs.kubeconfig);
    await awaitBoots(hetzner, kube, inputs, changed);
    const found = await readHosts(kube, seconds);
    const { live, unproven } = found;
    await updateHosts(hetzner, kube, inputs, found, staleHosts(autoscaledHosts(live, groups), live, unproven));
    return {};
  },
};
