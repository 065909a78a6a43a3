/** The servers that the autoscaler has bought. They are in no Pulumi state, and are known only by their label. */
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { autoscaledLabel, SERVER_GROUP } from "../../plan/names/autoscaler";
import { LABELS } from "../../plan/names/labels";
import { PermanentError, waitFor } from "../base/wait";
import { HetznerError, type HetznerApi } from "../hetzner/api";
import type { NamedServer } from "../hetzner/servers";

export interface AutoscaledServer extends NamedServer {
  group?: string;
  pool: string;
}

const server = z.object({ id: z.number(), name: z.string(), labels: z.record(z.string(), z.string()) });

export async function listAutoscaled(api: HetznerApi, fleet: string): Promise<AutoscaledServer[]> {
  const all = await api.list("servers", server, autoscaledLabel(fleet));
  return all.map(({ id, name, labels }) => ({
    id: String(id),
    name,
    group: labels[SERVER_GROUP],
    pool: labels[LABELS.pool] ?? "",
  }));
}

/** @returns false if the server is protected, and so stays */
export async function deleteServer(api: HetznerApi, { id }: NamedServer): Promise<boolean> {
  try {
    await api.call("DELETE", `/servers/${id}`);
  } catch (error) {
    const code = error instanceof HetznerError ? error.code : "";
    if (code === "protected") return false;
    if (code !== "not_found") throw error;
  }
  return true;
}

export const stillBilling = (servers: NamedServer[]): string =>
  `These autoscaled servers are protected in the Hetzner console, so they stay and still bill: ` +
  `${servers.map(({ name }) => name).join(", ")}. Lift the protection, and run this again.`;

/** Deletes a fleet's autoscaled servers, undrained, until Hetzner lists none. */
export async function sweepAutoscaled(api: HetznerApi, fleet: string): Promise<void> {
  const asked = new Map<string, boolean>();
  let looks = 0;
  const advice = "They still bill; run this again to go on.";
  await waitFor({ goal: "the autoscaled servers to be deleted", seconds: 600, advice }, async () => {
    const left = await listAutoscaled(api, fleet);
    if (left.length === 0) return undefined;
    for (const one of left.filter(({ id }) => !asked.has(id))) asked.set(one.id, await deleteServer(api, one));
    if (left.every(({ id }) => asked.get(id) === false)) throw new PermanentError(stillBilling(left));
    // Each look counts against the project's requests.
    if (looks++ > 0) await sleep(2000);
    return `Hetzner still lists ${left.map(({ name }) => name).join(", ")}`;
  });
}
