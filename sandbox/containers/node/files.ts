// The settings of a real node's daemons, by their path below /etc.
import { randomUUID } from "node:crypto";
import type { Credentials } from "../../cluster/kube/http";
import { kubeconfig } from "../../cluster/kubeconfig";
import { kubeletArg } from "../../cluster/kubelet/registration";
import { nthAddress } from "../../cluster/model/addresses";
import type { Host } from "../../cluster/model/context";
import type { KeyPair } from "../../cluster/model/pki";
import { FIRST_SIMULATED_ADDRESS } from "../../cluster/model/real-nodes";
import type { K3sConfig } from "../../cluster/model/setup";
import { apiPort } from "../../cluster/traffic";
import { PAUSE_IMAGE } from "../images/recipes";
import { ADDRESSES } from "../network/addresses";

/** On the node's own loopback. */
export const LOCAL_PORTS = { registry: 5000, kubeletApi: 6444 };

export interface NodeFacts {
  host: Host;
  /** The cluster's k3s config. */
  config: K3sConfig;
  podRange: string;
  admin: Credentials;
  /** Signs the certificate that the API shows to kubelets. */
  clientCa: string;
  /** The kubelet's own certificate. */
  serving: KeyPair;
}

const CONTAINERD = `version = 2
disabled_plugins = [${["aufs", "btrfs", "zfs", "devmapper"].map((name) => `"io.containerd.snapshotter.v1.${name}"`).join()}]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "${PAUSE_IMAGE}"
restrict_oom_score_adj = true
disable_apparmor = true
enable_unprivileged_ports = true
enable_unprivileged_icmp = true
cni = { bin_dir = "/usr/lib/cni", conf_dir = "/etc/node/cni" }
registry = { config_path = "/etc/node/registries" }
`;

function kubeletSettings({ host, config }: NodeFacts) {
  const signals = ["memory.available", "nodefs.available", "nodefs.inodesFree", "imagefs.available"];
  return {
    apiVersion: "kubelet.config.k8s.io/v1beta1",
    kind: "KubeletConfiguration",
    containerRuntimeEndpoint: "unix:///run/containerd/containerd.sock",
    // The simulated k3s registers the Node, with the labels and taints of its user data.
    registerNode: false,
    authentication: { x509: { clientCAFile: "/etc/node/client-ca.crt" } },
    tlsCertFile: "/etc/node/serving.crt",
    tlsPrivateKeyFile: "/etc/node/serving.key",
    clusterDNS: config["cluster-dns"],
    clusterDomain: config["cluster-domain"],
    podPidsLimit: Number(kubeletArg(host.setup.config, "pod-max-pids") ?? -1),
    // The memory, the disk and the kernel are this machine's, and not the node's to manage.
    protectKernelDefaults: true,
    failSwapOn: false,
    oomScoreAdj: 0,
    evictionHard: Object.fromEntries(signals.map((signal) => [signal, "0%"])),
    imageGCHighThresholdPercent: 100,
    imageGCLowThresholdPercent: 99,
    volumePluginDir: "/var/lib/kubelet/flex",
  };
}

function podNetwork(subnet: string) {
  const ranges = [[{ subnet, rangeEnd: nthAddress(subnet, FIRST_SIMULATED_ADDRESS - 1) }]];
  const ipam = { type: "host-local", dataDir: "/run/cni-ipam", ranges };
  // The host rules know the bridge by flannel's name for it.
  const bridge = { type: "bridge", bridge: "cni0", isDefaultGateway: true, hairpinMode: true, ipam };
  return { cniVersion: "1.0.0", name: "pods", plugins: [bridge] };
}

/** The rules from the server's user data, with a stand-in for the metadata service. */
function hostRules({ files }: Host): Record<string, string> {
  const addresses = files.get("/etc/clawfleet/addresses.nft") ?? "";
  return {
    "clawfleet/node.nft": files.get("/etc/clawfleet/node.nft") ?? "",
    "clawfleet/addresses.nft": addresses.replace(/(?<=^define METADATA = ).*/m, ADDRESSES.metadata),
  };
}

export function nodeFiles(facts: NodeFacts): Record<string, string> {
  const { host, admin, podRange, clientCa, serving } = facts;
  const server = `http://127.0.0.1:${LOCAL_PORTS.kubeletApi}`;
  const viaProxy = {
    clusters: [{ name: "proxy", cluster: { server } }],
    contexts: [{ name: "proxy", context: { cluster: "proxy" } }],
    "current-context": "proxy",
  };
  return {
    ...hostRules(host),
    hosts: `127.0.0.1 localhost\n${host.address} ${host.name}\n`,
    "resolv.conf": `nameserver ${ADDRESSES.router}\n`,
    "machine-id": `${randomUUID().replaceAll("-", "")}\n`,
    "node/containerd.toml": CONTAINERD,
    "node/registries/_default/hosts.toml": `[host."http://127.0.0.1:${LOCAL_PORTS.registry}"]\n`,
    "node/cni/pods.conflist": JSON.stringify(podNetwork(podRange)),
    "node/kubelet.json": JSON.stringify(kubeletSettings(facts)),
    "node/kubelet.kubeconfig": JSON.stringify(viaProxy),
    "node/admin.kubeconfig": kubeconfig([{ name: "local", credentials: { ...admin, port: apiPort } }]),
    "node/client-ca.crt": clientCa,
    "node/serving.crt": serving.cert,
    "node/serving.key": serving.key,
  };
}
