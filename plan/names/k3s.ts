/** The labels and annotations that k3s puts on its Nodes. */
export const CONTROL_PLANE_ROLE = "node-role.kubernetes.io/control-plane";
export const ETCD_ROLE = "node-role.kubernetes.io/etcd";
export const REMOVED_FROM_ETCD = "etcd.k3s.cattle.io/removed-node-name";
