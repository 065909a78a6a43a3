import type { AddOn } from "../contract";
import { EtcdSnapshots } from "./secret";

/** Sends k3s's snapshots of etcd to the backup bucket. */
export const etcdSnapshots: AddOn = {
  key: "backups",
  isOn: ({ backups, cluster }) => backups !== undefined && !cluster,
  install({ config, cluster, backups: store }) {
    if (!store) return { resources: [] };
    const { provider, deletedWith } = cluster.options;
    const members = config.controlPlane.count;
    return { resources: [new EtcdSnapshots("etcd-snapshots", { store, members }, { provider, deletedWith })] };
  },
};
