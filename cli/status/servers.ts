/** The nodes' servers in the state. A failed `up` leaves the outputs as they were, so only the state has its new servers. */
import { z } from "zod";
import { LABELS } from "../../plan/names/labels";
import { pulumi } from "../shared/pulumi";
import type { StateServer } from "./observation";

const state = z.object({ deployment: z.object({ resources: z.array(z.unknown()).default([]) }) });
const server = z.object({
  type: z.literal("hcloud:index/server:Server"),
  inputs: z.object({ name: z.string(), labels: z.object({ [LABELS.role]: z.enum(["server", "agent"]) }) }),
});
/** A Member has its node's address once it has seen the node Ready. */
const joinedMember = z.object({
  type: z.string().endsWith(":Member"),
  outputs: z.object({ server: z.object({ name: z.string() }), privateIp: z.string().min(1) }),
});

export function serversIn(exported: unknown): StateServer[] {
  const { resources } = state.parse(exported).deployment;
  const joined = resources.map((one) => joinedMember.safeParse(one).data?.outputs.server.name);
  return resources
    .flatMap((one) => server.safeParse(one).data?.inputs ?? [])
    .map(({ name, labels }) => ({ name, role: labels[LABELS.role], joined: joined.includes(name) }));
}

export const readServers = async (stack?: string): Promise<StateServer[]> =>
  serversIn(JSON.parse(await pulumi(stack, ["stack", "export"])));
