/** The exports that the model stands in for, or breaks. An `import *` would give a copy. */
import { createRequire } from "node:module";

const load = createRequire(__filename);

export const exportsOf = {
  kube: load("../../operations/kubernetes/client") as typeof import("../../operations/kubernetes/client"),
  hostFiles: load("../../plan/boot/host-files") as typeof import("../../plan/boot/host-files"),
  script: load("../../plan/kubernetes/script") as typeof import("../../plan/kubernetes/script"),
  replicas: load("../../operations/longhorn/replicas") as typeof import("../../operations/longhorn/replicas"),
  drain: load("../../operations/nodes/drain") as typeof import("../../operations/nodes/drain"),
  quorum: load("../../plan/kubernetes/quorum") as typeof import("../../plan/kubernetes/quorum"),
  limit: load("../../plan/kubernetes/leaving-limit") as typeof import("../../plan/kubernetes/leaving-limit"),
  etcd: load("../../operations/nodes/etcd") as typeof import("../../operations/nodes/etcd"),
  etcdRemoval: load("../../operations/nodes/etcd-removal") as typeof import("../../operations/nodes/etcd-removal"),
  leavers: load("../../plan/live/leavers") as typeof import("../../plan/live/leavers"),
  job: load("../../operations/kubernetes/job") as typeof import("../../operations/kubernetes/job"),
  dumpKey: load("../../operations/clawmanager/dump-key") as typeof import("../../operations/clawmanager/dump-key"),
  pick: load("../../operations/restore/pick") as typeof import("../../operations/restore/pick"),
  drift: load("../../plan/live/drift") as typeof import("../../plan/live/drift"),
  invariants: load("../../plan/checks/invariants") as typeof import("../../plan/checks/invariants"),
};
