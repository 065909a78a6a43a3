/** The stack output `capacity`, which says how many more of each fit. */
import { z } from "zod";
import type { Config } from "../../config/schema";
import { desktopVolumes, mostHeld, sparesNode } from "./fit";
import type { Site } from "./site";

const counts = z.object({ users: z.number().optional(), liteInstances: z.number(), desktops: z.number() });

export const capacityOutput = z.object({
  /** What config asks for. */
  wanted: counts,
  /** How many fit beyond that. Each figure takes the room that the others would. */
  more: counts,
  /** Whether that holds with one node lost. It does not where the agents and the platform share their only node. */
  nodeLost: z.boolean(),
  /** What `status` needs in order to count on the live cluster. */
  basis: z.object({
    desktop: z.object({ cpuMilli: z.number(), memoryMib: z.number(), diskGib: z.number() }),
    desktopVolumes: z.number(),
    instancesPerRuntime: z.number(),
    workspaces: z.number(),
  }),
});
export type CapacityOutput = z.output<typeof capacityOutput>;
export type Headroom = Pick<CapacityOutput, "more" | "nodeLost">;

export function describeCapacity(
  site: Site,
  { users, liteInstances = 0, desktops = 0 }: Config["capacity"],
): CapacityOutput {
  // A user takes no room but that of their instances, so further users are counted with as many as the present ones have.
  const withUsers = (now: number) => (more: number) => ({
    liteInstances: Math.ceil((liteInstances * (now + more)) / now),
    desktops: Math.ceil((desktops * (now + more)) / now),
  });
  const { cpuMilli, memoryMib, diskGib } = site.desktop;
  return {
    wanted: { ...(users && { users }), liteInstances, desktops },
    more: {
      ...(users && liteInstances + desktops > 0 && { users: mostHeld(site, withUsers(users)) }),
      liteInstances: mostHeld(site, (more) => ({ liteInstances: liteInstances + more, desktops })),
      desktops: mostHeld(site, (more) => ({ liteInstances, desktops: desktops + more })),
    },
    nodeLost: sparesNode(site),
    basis: {
      desktop: { cpuMilli, memoryMib, diskGib },
      desktopVolumes: Math.max(0, desktopVolumes(site)),
      instancesPerRuntime: site.instancesPerRuntime,
      workspaces: site.workspaces,
    },
  };
}

export const countOf = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const sentenceOf = (parts: string[], type: Intl.ListFormatType = "conjunction"): string =>
  new Intl.ListFormat("en-GB", { type }).format(parts);

export function describeRoom({ more, nodeLost }: Headroom): string {
  const parts = [
    countOf(more.liteInstances, "more Lite instance"),
    countOf(more.desktops, "more desktop"),
    ...(more.users === undefined ? [] : [countOf(more.users, "more user")]),
  ];
  const room = sentenceOf(parts, "disjunction");
  return nodeLost
    ? `With one node lost, there is room for ${room}.`
    : `There is room for ${room}, and no node to spare.`;
}
