import type { ResourceValidationPolicy } from "@pulumi/policy";
import { z } from "zod";
import { counting, kindOf, type CountingPolicy } from "./resources";

/** What holds data, what connects the nodes, and the resource that stops a `destroy`. */
const PROTECTED = ["PersistentVolumeClaim", "Network", "Seal"];

export const protection: ResourceValidationPolicy = {
  name: "protection",
  description: "Pulumi refuses to delete the stack or its data.",
  validateResource(resource, report) {
    if (PROTECTED.includes(kindOf(resource)) && !resource.opts.protect) {
      report(`${resource.name} can be deleted; set protect to true.`);
    }
  },
};

const RECURRING_JOB = /^kubernetes:longhorn\.io\/\w+:RecurringJob$/;
const backupJob = z.object({ task: z.enum(["backup", "backup-force-create"]) });

export const backups = (): CountingPolicy => ({
  name: "backups",
  description: "Volumes are copied out of the cluster on a schedule.",
  ...counting(
    ({ type, props }) => RECURRING_JOB.test(type) && backupJob.safeParse(props.spec).success,
    (count) => (count === 0 ? "No volume is backed up, so the data is lost with the cluster; set backups." : undefined),
  ),
});
