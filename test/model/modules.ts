/** The exports that the model stands in for, or breaks. An `import *` would give a copy. */
import { createRequire } from "node:module";

const load = createRequire(__filename);

export const exportsOf = {
  kube: load("../../components/steps/kube") as typeof import("../../components/steps/kube"),
  hostFiles: load("../../plan/boot/host-files") as typeof import("../../plan/boot/host-files"),
  script: load("../../components/kubernetes/script") as typeof import("../../components/kubernetes/script"),
  replicas: load("../../components/longhorn/replicas") as typeof import("../../components/longhorn/replicas"),
  drift: load("../../components/live/drift") as typeof import("../../components/live/drift"),
  invariants: load("../../plan/invariants") as typeof import("../../plan/invariants"),
};
