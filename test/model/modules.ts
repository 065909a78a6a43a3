/** The exports that the model stands in for, or breaks. An `import *` would give a copy. */
import { createRequire } from "node:module";

const load = createRequire(__filename);

export const exportsOf = {
  kube: load("../../operations/kubernetes/client") as typeof import("../../operations/kubernetes/client"),
  hostFiles: load("../../plan/boot/host-files") as typeof import("../../plan/boot/host-files"),
  script: load("../../plan/kubernetes/script") as typeof import("../../plan/kubernetes/script"),
  replicas: load("../../operations/longhorn/replicas") as typeof import("../../operations/longhorn/replicas"),
  drift: load("../../plan/live/drift") as typeof import("../../plan/live/drift"),
  invariants: load("../../plan/checks/invariants") as typeof import("../../plan/checks/invariants"),
};
