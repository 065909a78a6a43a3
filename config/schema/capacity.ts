/** What the fleet must hold, in the terms of ClawManager's users. */
import { defaulted, integer } from "../values";
import { cpu, memory, volumeSize } from "../values/quantities";
import { NO_FLEET } from "./own-cluster";
import { rule, type Rule } from "./rule";

export const COUNTS = { users: integer(1, 10_000), liteInstances: integer(0, 100_000), desktops: integer(0, 10_000) };

export const capacity = defaulted({
  users: COUNTS.users.optional().describe("How many people have an account."),
  liteInstances: COUNTS.liteInstances.optional().describe("How many Lite instances must be able to run at once."),
  desktops: COUNTS.desktops.optional().describe("How many Pro desktops must be able to run at once."),
  liteWorkspace: memory.default(256).describe("How much of storage.volumes.workspaces a Lite instance is counted at."),
  desktop: defaulted({
    cpu: cpu.default(2000).describe("Its CPU."),
    memory: memory.default(4096).describe("Its memory."),
    disk: volumeSize.default(20).describe("Its volume."),
  }).describe("The size that a desktop is counted at. By default ClawManager's Small."),
}).describe("What the fleet must hold, even with one node lost. A fleet that does not is refused.");

const needsFleet = rule(["capacity", "cluster"], function* ({ capacity: wanted, cluster }) {
  for (const name of ["liteInstances", "desktops"] as const) {
    if (cluster && wanted[name] !== undefined) yield { key: `capacity.${name}`, value: wanted[name], fix: NO_FLEET };
  }
});

export const CAPACITY_RULES: Rule[] = [needsFleet];
