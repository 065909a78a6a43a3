import type { Policies } from "@pulumi/policy";
import { noClusterAdmin, noOpenSsh } from "./rules/access";
import { highAvailability, monitoring, replicas } from "./rules/availability";
import { monthlyBudget } from "./rules/budget";
import { backups, protection } from "./rules/data";
import { imagesByDigest } from "./rules/images";

/** Each policy, with how the standard level enforces it. strict.json makes all but `monitoring` mandatory. */
export const policies = (): Policies => [
  { ...noOpenSsh, enforcementLevel: "mandatory" },
  { ...monthlyBudget, enforcementLevel: "mandatory" },
  { ...noClusterAdmin, enforcementLevel: "advisory" },
  { ...highAvailability(), enforcementLevel: "disabled" },
  { ...replicas, enforcementLevel: "disabled" },
  { ...protection, enforcementLevel: "disabled" },
  { ...backups(), enforcementLevel: "disabled" },
  { ...monitoring(), enforcementLevel: "disabled" },
  { ...imagesByDigest, enforcementLevel: "disabled" },
];
