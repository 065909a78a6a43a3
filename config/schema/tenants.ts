/** The namespaces of ClawManager's users. */
import { defaulted, dictionary, integer, section } from "../values";
import { cpu, memory, volumeSize } from "../values/quantities";

const pods = integer(1, 10_000);

const checkUser = (key: string): string | undefined =>
  /^user-[1-9]\d*$/.test(key) ? undefined : "but a key here is user- and then the user's id, such as user-7";

export const tenants = defaulted({
  spare: integer(2, 5000)
    .optional()
    .describe(
      "For how many users that do not exist yet a namespace is kept ready. By default 20, or a quarter of capacity.users if that is more.",
    ),
  // These are the defaults of ClawManager's own quota, with a second pod for each desktop while it restarts.
  quota: defaulted({
    pods: pods.default(20).describe("How many pods a user may run. A desktop has two while it restarts."),
    cpu: cpu.default(40_000).describe("The CPU that those pods may ask for together."),
    memory: memory.default(100 * 1024).describe("The memory that those pods may ask for together."),
    disk: volumeSize.default(500).describe("The size of all of a user's volumes, before replication."),
  }).describe("The most that one user's desktops and Teams may take, whatever ClawManager grants."),
  quotaOf: dictionary(
    "{ user-7: { cpu: 80 } }",
    checkUser,
    section({
      pods: pods.optional().describe("In place of tenants.quota.pods."),
      cpu: cpu.optional().describe("In place of tenants.quota.cpu."),
      memory: memory.optional().describe("In place of tenants.quota.memory."),
      disk: volumeSize.optional().describe("In place of tenants.quota.disk."),
    }),
  ).describe("Other quotas for single users, under keys such as user-7."),
}).describe("The namespaces of ClawManager's users, in which their desktops run.");
